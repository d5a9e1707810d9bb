/* Asking an entry what to allocate: tc_output_shape and tc_entry_solve. */
#include "lib/harness/harness.h"

static tc_status try_output_shape(const char *signature, const char *args, size_t index,
                                  tc_shape *shape)
{
    struct call call = call_of(args);
    return tc_output_shape(host_entry(signature), call.args, call.count, index, shape);
}

static void assert_matrix(const tc_shape *shape, int64_t rows, int64_t columns, int64_t row_stride,
                          size_t bytes)
{
    assert_int_equal(shape->ndim, 2);
    assert_int_equal(shape->shape[0], rows);
    assert_int_equal(shape->shape[1], columns);
    assert_int_equal(shape->strides[0], row_stride);
    assert_int_equal(shape->strides[1], 1);
    assert_int_equal(shape->bytes, bytes);
}

static void an_output_can_be_looked_up_before_it_exists(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "a: f16[m, k], out c: f32[m, ceildiv(k, 4)]");
    const tc_entry *entry;
    assert_ok(lookup(view(path), "k", "f16[3, 9] null, none", &entry));

    tc_shape shape;
    assert_ok(tc_output_shape(entry, call_of("f16[3, 9] null, none").args, 2, 1, &shape));
    assert_memory_equal(&shape.dtype, &TC_F32, sizeof(tc_dtype));
    assert_matrix(&shape, 3, 3, 3, 36);

    assert_error(lookup(view(path), "k", "none, f32[3, 3]", NULL), TC_ERROR_ARGUMENT,
                 "(a) is none");
    assert_refused(launch(load(entry, 0), "f16[3, 9], none"), TC_ERROR_ARGUMENT, "(c) is none");
}

static void strides_are_as_declared_or_else_compact(void **state)
{
    (void)state;
    tc_shape shape;
    assert_ok(try_output_shape("m: i32, out y: f32[m, 6] strides [8, 1]", "3, none", 1, &shape));
    assert_matrix(&shape, 3, 6, 8, (2 * 8 + 6) * sizeof(float));
    assert_ok(try_output_shape("m: i32, out y: f32[m, 6] strides [s, t]", "3, none", 1, &shape));
    assert_matrix(&shape, 3, 6, 6, 72);
}

static void sub_byte_sizes_round_up(void **state)
{
    (void)state;
    tc_shape shape;
    assert_ok(try_output_shape("m: i32, out y: u4[m, 5]", "3, none", 1, &shape));
    assert_matrix(&shape, 3, 5, 5, 8);
}

static void a_question_without_an_answer_is_refused(void **state)
{
    (void)state;
    const char *signature = "n: i32, out y: f32[n], out p: f32* where n < 9";
    tc_shape shape;
    assert_error(try_output_shape(signature, "1, none, none", 0, &shape), TC_ERROR_ARGUMENT, "0");
    assert_error(try_output_shape(signature, "1, none, none", 2, &shape), TC_ERROR_ARGUMENT, "2");
    assert_error(try_output_shape(signature, "1, none, none", 3, &shape), TC_ERROR_ARGUMENT, "3");
    assert_error(try_output_shape(signature, "9, none, none", 1, &shape), TC_ERROR_ARGUMENT,
                 "n < 9");
    assert_error(try_output_shape("out y: f32[n]", "none", 0, &shape), TC_ERROR_ARGUMENT,
                 "an integer for each of: n");
}

#define PARTLY_KNOWN "a: f16[m, k] strides [s, 1], seed: i32, out c: f32[m, n] where m % 2 == 0"

static void solving_combines_tensors_and_names(void **state)
{
    (void)state;
    const tc_symbol_value given[] = {{"n", 5}, {"unheard_of", 1}};
    tc_shape shapes[3];
    int64_t values[5];
    assert_ok(tc_entry_solve(host_entry(PARTLY_KNOWN), call_of("f16[2, 3], none, none").args, given,
                             COUNT_OF(given), shapes, values));
    assert_matrix(&shapes[0], 2, 3, 3, 12);
    assert_int_equal(shapes[1].bytes, 0);
    assert_matrix(&shapes[2], 2, 5, 5, 40);

    const int64_t m_k_n_s_seed[] = {2, 3, 5, 3, 0};
    assert_memory_equal(values, m_k_n_s_seed, sizeof values);
}

static void solving_needs_no_arguments(void **state)
{
    (void)state;
    const tc_symbol_value given[] = {{"m", 4}, {"k", 3}, {"n", 5}, {"s", 16}, {"seed", 9}};
    tc_shape shapes[3];
    int64_t values[5];
    assert_ok(
        tc_entry_solve(host_entry(PARTLY_KNOWN), NULL, given, COUNT_OF(given), shapes, values));
    assert_matrix(&shapes[0], 4, 3, 16, (3 * 16 + 3) * sizeof(uint16_t));
    assert_int_equal(values[4], 9);
}

static void solving_says_what_is_missing_or_wrong(void **state)
{
    (void)state;
    const tc_entry *entry = host_entry(PARTLY_KNOWN);
    const tc_symbol_value given[] = {{"m", 3}, {"k", 3}, {"n", 5}};
    tc_shape shapes[3];
    int64_t values[5];
    assert_error(tc_entry_solve(entry, NULL, given, 1, shapes, values), TC_ERROR_ARGUMENT, "k, n");
    assert_error(tc_entry_solve(entry, NULL, given, 3, shapes, values), TC_ERROR_NO_MATCH,
                 "m % 2 == 0");
    assert_error(
        tc_entry_solve(entry, call_of("f16[2, 3], none, none").args, given, 3, shapes, values),
        TC_ERROR_NO_MATCH, "of a is 2", "m = 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_can_be_looked_up_before_it_exists),
        cmocka_unit_test(strides_are_as_declared_or_else_compact),
        cmocka_unit_test(sub_byte_sizes_round_up),
        cmocka_unit_test(a_question_without_an_answer_is_refused),
        cmocka_unit_test(solving_combines_tensors_and_names),
        cmocka_unit_test(solving_needs_no_arguments),
        cmocka_unit_test(solving_says_what_is_missing_or_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
