#include "gpu/support/problem.h"

#include "gpu/support/gpu.h"

static struct problem *new_problem(void)
{
    struct problem *problem = scratch_memory(sizeof *problem);
    problem->kernel_count = 1;
    return problem;
}

static void add_scalar(struct problem *problem, tc_arg scalar)
{
    problem->args[problem->nargs++] = scalar;
}

static const float *add_input(struct problem *problem, struct array *array)
{
    problem->arrays[problem->nargs] = array;
    problem->args[problem->nargs++] = tc_arg_tensor(&array->tensor);
    return array->values;
}

/* Returns where the expected values go. They start as zeros. */
static float *add_output(struct problem *problem, struct array *array)
{
    problem->is_output[problem->nargs] = true;
    add_input(problem, array);
    return array->values;
}

static void pass_raw_pointers(struct problem *problem)
{
    for (size_t i = 0; i < problem->nargs; i++) {
        if (problem->arrays[i]) {
            problem->args[i] = tc_arg_pointer(problem->arrays[i]->tensor.data);
        }
    }
}

static struct problem *product_problem(int64_t m, int64_t n, int64_t k, tc_dtype result)
{
    struct problem *problem = new_problem();
    const float *a = add_input(problem, random_matrix(TC_F16, m, k));
    const float *b = add_input(problem, random_matrix(TC_F16, k, n));
    float *c = add_output(problem, output_matrix(result, m, n));
    for (int64_t row = 0; row < m; row++) {
        for (int64_t step = 0; step < k; step++) {
            for (int64_t column = 0; column < n; column++) {
                c[row * n + column] += a[row * k + step] * b[step * n + column];
            }
        }
    }
    return problem;
}

struct problem *gemm_problem(int64_t m)
{
    return product_problem(m, 1024, 1024, TC_F16);
}

struct problem *split_k_problem(void)
{
    return product_problem(64, 64, 1024, TC_F32);
}

struct problem *affine_problem(int64_t m)
{
    enum { COLUMNS = 64, OFFSET = -7 };
    const float alpha = 1.5F;
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_matrix(TC_F16, m, COLUMNS));
    add_scalar(problem, tc_arg_float(alpha));
    const float *bias = add_input(problem, random_vector(TC_BF16, COLUMNS));
    add_scalar(problem, tc_arg_int(OFFSET));
    float *y = add_output(problem, output_matrix(TC_F32, m, COLUMNS));
    for (int64_t i = 0; i < m * COLUMNS; i++) {
        y[i] = alpha * x[i] + bias[i % COLUMNS] + OFFSET;
    }
    return problem;
}

struct problem *increment_problem(void)
{
    enum { COLUMNS = 32 };
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_matrix(TC_F32, 1, COLUMNS));
    float *y = add_output(problem, output_matrix(TC_F32, 1, COLUMNS));
    for (int i = 0; i < COLUMNS; i++) {
        y[i] = x[i] + 1;
    }
    return problem;
}

struct problem *reverse_problem(int64_t length)
{
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_vector(TC_F32, length));
    float *y = add_output(problem, output_vector(TC_F32, length));
    for (int64_t i = 0; i < length; i++) {
        y[i] = x[length - 1 - i];
    }
    return problem;
}

struct problem *row_sums_problem(int64_t m, int64_t k)
{
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_matrix(TC_F32, m, k));
    float *sums = add_output(problem, output_vector(TC_F32, m));
    for (int64_t row = 0; row < m; row++) {
        for (int64_t column = 0; column < k; column++) {
            sums[row] += x[row * k + column];
        }
    }
    return problem;
}

struct problem *strided_copy_problem(int64_t m, int64_t pitch)
{
    enum { COLUMNS = 64 };
    int64_t *strides = scratch_memory(2 * sizeof *strides);
    strides[0] = pitch;
    strides[1] = 1;
    struct array *left_part = random_matrix(TC_F32, m, pitch);
    left_part->shape[1] = COLUMNS;
    left_part->tensor.strides = strides;

    struct problem *problem = new_problem();
    const float *x = add_input(problem, left_part);
    float *y = add_output(problem, output_matrix(TC_F32, m, COLUMNS));
    for (int64_t i = 0; i < m * COLUMNS; i++) {
        y[i] = x[i / COLUMNS * pitch + i % COLUMNS];
    }
    return problem;
}

struct problem *cluster_ranks_problem(void)
{
    enum { ROWS = 8, COLUMNS = 32, CLUSTER = 4 };
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    float *y = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        y[i] = x[i] + (float)(i / COLUMNS % CLUSTER);
    }
    return problem;
}

struct problem *exchange_problem(void)
{
    enum { ROWS = 64, COLUMNS = 32 };
    struct problem *problem = new_problem();
    const float *x = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    float *doubled = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    float *y = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        doubled[i] = 2 * x[i];
        y[(ROWS - 1 - i / COLUMNS) * COLUMNS + i % COLUMNS] = doubled[i];
    }
    return problem;
}

struct problem *add_problem(struct array *x, float amount, int cluster)
{
    enum { BLOCK = 32 };
    struct problem *problem = new_problem();
    add_input(problem, x);
    float *y = add_output(problem, output_vector(TC_F32, x->shape[0]));
    add_scalar(problem, tc_arg_float(amount));
    for (int64_t i = 0; i < x->shape[0]; i++) {
        y[i] = x->values[i] + amount + (float)(i / BLOCK % cluster);
    }
    return problem;
}

struct problem *three_stages_problem(void)
{
    enum { ROWS = 128, COLUMNS = 64 };
    const float scale = 0.375F;
    struct problem *problem = new_problem();
    const float *query = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    const float *key = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    const float *bias = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    const float *value = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    add_scalar(problem, tc_arg_float(scale));
    const float *gate = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    const float *residual = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    const float *weight = add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    float *scores = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    float *mixed = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    add_input(problem, random_matrix(TC_F32, ROWS, COLUMNS));
    float *out = add_output(problem, output_matrix(TC_F32, ROWS, COLUMNS));
    pass_raw_pointers(problem);
    problem->kernel_count = 3;

    for (int i = 0; i < ROWS * COLUMNS; i++) {
        scores[i] = scale * query[i] * key[i] + bias[i];
    }
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int mirrored = (ROWS - 1 - i / COLUMNS) * COLUMNS + i % COLUMNS;
        mixed[i] = scores[mirrored] * value[i] - gate[i];
        out[i] = mixed[i] * weight[i] + residual[i];
    }
    return problem;
}

struct problem *another_attempt(const struct problem *problem)
{
    struct problem *attempt = new_problem();
    *attempt = *problem;
    for (size_t i = 0; i < problem->nargs; i++) {
        if (problem->is_output[i]) {
            struct array *output = another_output(problem->arrays[i]);
            bool is_raw = problem->args[i].kind == TC_ARG_POINTER;
            attempt->arrays[i] = output;
            attempt->args[i] =
                is_raw ? tc_arg_pointer(output->tensor.data) : tc_arg_tensor(&output->tensor);
        }
    }
    return attempt;
}

static void for_each_output(const struct problem *problem, void (*visit)(const struct array *))
{
    for (size_t i = 0; i < problem->nargs; i++) {
        if (problem->is_output[i]) {
            visit(problem->arrays[i]);
        }
    }
}

void poison_outputs(const struct problem *problem)
{
    for_each_output(problem, poison);
}

void assert_solved(const struct problem *problem)
{
    for_each_output(problem, assert_holds_values);
}

void assert_untouched(const struct problem *problem)
{
    for_each_output(problem, assert_still_poisoned);
}

tc_kernel *load_for(tc_cache *cache, const char *name, const struct problem *problem)
{
    const tc_entry *entry = NULL;
    tc_kernel *kernel = NULL;
    assert_ok(tc_lookup(cache, name, problem->args, problem->nargs, &entry));
    assert_ok(tc_load(entry, 0, &kernel));
    return kernel;
}

tc_status launch(tc_kernel *kernel, const struct problem *problem, tc_stream stream)
{
    return tc_launch(kernel, problem->args, problem->nargs, stream);
}
