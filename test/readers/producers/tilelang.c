/* Caches that TileLang has just written. $WRITTEN_CACHES lists their directories. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "readers/producers/support/descriptions.h"

static void check_saxpy(tc_cache *cache)
{
    enum { LENGTH = 37, POISON = -999 };
    float x[LENGTH];
    float y[LENGTH];
    float z[LENGTH + 1];
    for (int i = 0; i < LENGTH; i++) {
        x[i] = (float)(i - 9);
        y[i] = (float)(i * i);
        z[i] = POISON;
    }
    z[LENGTH] = POISON;
    const int64_t shape[] = {LENGTH};
    tc_tensor tensors[] = {tc_host_tensor(x, TC_F32, 1, shape), tc_host_tensor(y, TC_F32, 1, shape),
                           tc_host_tensor(z, TC_F32, 1, shape)};
    tc_arg args[] = {tc_arg_tensor(&tensors[0]), tc_arg_tensor(&tensors[1]), tc_arg_float(2.5),
                     tc_arg_tensor(&tensors[2])};

    const tc_entry *entry = NULL;
    tc_kernel *kernel = NULL;
    assert_ok(tc_lookup(cache, "saxpy", args, COUNT_OF(args), &entry));
    assert_ok(tc_load(entry, 0, &kernel));
    assert_ok(tc_launch(kernel, args, COUNT_OF(args), NULL));

    for (int i = 0; i < LENGTH; i++) {
        assert_true(z[i] == 2.5F * x[i] + y[i]);
    }
    assert_true(z[LENGTH] == POISON);
}

static void a_cpu_kernel_runs_in_place(void **state)
{
    const struct written_cache *written = *state;
    tc_cache *cache = open_cache(written->path);
    check_saxpy(cache);
    tc_close_cache(cache);
}

static void a_cpu_kernel_runs_after_a_refined_import(void **state)
{
    const struct written_cache *written = *state;
    const char *path = scratch_path("cache");
    tc_cache *source = open_cache(written->path);
    import_entry(path, "saxpy", only_entry(source, "saxpy"), "out z");
    tc_close_cache(source);

    tc_cache *cache = open_cache(path);
    assert_string_equal(tc_entry_describe(only_entry(cache, "saxpy"))->signature,
                        "x: f32[n], y: f32[n], alpha: f32, out z: f32[n]");
    check_saxpy(cache);
    tc_close_cache(cache);
}

/* Dispatches `name`, which is one of the kernels called main, and reports what it multiplies by. */
static tc_status find_factor(tc_cache *cache, const char *name, int *factor)
{
    float ones[] = {1, 1, 1, 1};
    float result[] = {0, 0, 0, 0};
    const int64_t shape[] = {4};
    tc_tensor x = tc_host_tensor(ones, TC_F32, 1, shape);
    tc_tensor y = tc_host_tensor(result, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_tensor(&y)};
    tc_status status = tc_dispatch(cache, name, args, COUNT_OF(args), NULL);
    *factor = (int)result[3];
    return status;
}

static void kernels_of_one_name_are_told_apart_only_by_id_or_key(void **state)
{
    const struct written_cache *written = *state;
    tc_cache *cache = open_cache(written->path);
    const tc_entry **entries = list_entries(cache, "main");
    const tc_entry_info *first = tc_entry_describe(entries[0]);
    const tc_entry_info *second = tc_entry_describe(entries[1]);
    int factors[2];

    assert_error(find_factor(cache, "main", &factors[0]), TC_ERROR_AMBIGUOUS,
                 format("%.8s", first->id), format("%.8s", second->id));
    assert_ok(find_factor(cache, format("@%s", first->id), &factors[0]));
    assert_ok(find_factor(cache, format("@%s", second->key), &factors[1]));
    assert_int_equal(factors[0] * factors[1], 2 * 3);
    tc_close_cache(cache);
}

static tc_status look_up_affine(const char *path, const char *target)
{
    const int64_t matrix[] = {100, 64};
    const int64_t row[] = {64};
    tc_tensor x = tc_cuda_tensor(NULL, 0, TC_F16, 2, matrix);
    tc_tensor bias = tc_cuda_tensor(NULL, 0, TC_BF16, 1, row);
    tc_tensor y = tc_cuda_tensor(NULL, 0, TC_F32, 2, matrix);
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_float(1), tc_arg_tensor(&bias), tc_arg_int(1),
                     tc_arg_tensor(&y)};

    tc_cache *cache = open_cache_with(path, 0, target);
    const tc_entry *entry = NULL;
    tc_status status = tc_lookup(cache, "affine", args, COUNT_OF(args), &entry);
    tc_close_cache(cache);
    return status;
}

static void a_cuda_kernel_is_chosen_only_for_its_target(void **state)
{
    const struct written_cache *written = *state;
    if (count_written(written, "affine") == 0) {
        skip_because("CUDA kernels and older releases need nvcc");
    }
    assert_ok(look_up_affine(written->path, "sm_90"));
    assert_error(look_up_affine(written->path, "sm_100"), TC_ERROR_NO_MATCH, "sm_90a", "sm_100");
}

static int test_cache(struct written_cache *written)
{
    struct CMUnitTest cuda_tests[] = {
        cmocka_unit_test(a_cuda_kernel_is_chosen_only_for_its_target),
    };
    struct CMUnitTest cpu_tests[] = {
        cmocka_unit_test(a_cpu_kernel_runs_in_place),
        cmocka_unit_test(a_cpu_kernel_runs_after_a_refined_import),
    };
    struct CMUnitTest naming_tests[] = {
        cmocka_unit_test(kernels_of_one_name_are_told_apart_only_by_id_or_key),
    };
    int failures = run_description_tests(written);
    failures += run_tests_on(written, cuda_tests, COUNT_OF(cuda_tests));
    if (count_written(written, "saxpy") > 0) {
        failures += run_tests_on(written, cpu_tests, COUNT_OF(cpu_tests));
    }
    if (count_written(written, "main") > 0) {
        failures += run_tests_on(written, naming_tests, COUNT_OF(naming_tests));
    }
    return failures;
}

int main(void)
{
    const char *directories = getenv("WRITTEN_CACHES");
    if (!directories) {
        fprintf(stderr, "WRITTEN_CACHES is not set; run make test-producers\n");
        return EXIT_FAILURE;
    }
    int failures = 0;
    char *rest = format("%s", directories);
    while (rest) {
        failures += test_cache(read_written_cache(strsep(&rest, " ")));
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
