/* What tc_launch accepts, and how it refuses the rest: the status, the cause and the remedy. */
#include "lib/harness/harness.h"

#define MATMUL "A: f32[m, 8], B: f32[8, 4], out C: f32[m, 4]"
#define MATRIX "x: f32[m, n]"

static void wrong_dtype(void **state)
{
    (void)state;
    assert_refused(launch(host_kernel(MATMUL), "f32[2, 8], f16[8, 4], f32[2, 4]"),
                   TC_ERROR_ARGUMENT, "B has dtype f16", "expected f32", "convert");
    assert_refused(launch(host_kernel("x: f16[n]"), "bf16[4]"), TC_ERROR_ARGUMENT, "bf16");
    assert_refused(launch(host_kernel("x: f16[n]"), "f16x2[4]"), TC_ERROR_ARGUMENT, "f16x2");
    assert_refused(launch(host_kernel("x: i8[n]"), "u8[4]"), TC_ERROR_ARGUMENT, "u8");
}

static void wrong_rank(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATRIX);
    assert_refused(launch(kernel, "f32[8]"), TC_ERROR_ARGUMENT, "x has rank 1", "expected 2",
                   "reshape");
    assert_refused(launch(kernel, "f32[1, 1, 1, 1, 1, 1, 1, 1, 1]"), TC_ERROR_ARGUMENT, "rank 9");
    assert_runs(launch(host_kernel("x: f32[]"), "f32[]"), ANY_TAG);
}

static void wrong_shape(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATMUL);
    assert_refused(launch(kernel, "f32[2, 9], f32[8, 4], f32[2, 4]"), TC_ERROR_ARGUMENT,
                   "dimension 1 of A is 9", "expected 8", "pass that shape");
    assert_refused(launch(kernel, "f32[2, 8], f32[8, 4], f32[3, 4]"), TC_ERROR_ARGUMENT,
                   "dimension 0 of C is 3", "m = 2");
    assert_runs(launch(kernel, "f32[3, 8], f32[8, 4], f32[3, 4]"), ANY_TAG);
}

static void wrong_count(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATMUL);
    assert_refused(launch(kernel, "f32[2, 8], f32[8, 4]"), TC_ERROR_ARGUMENT, "got 2", "expected 3",
                   MATMUL);
    assert_refused(launch(kernel, "f32[2, 8], f32[8, 4], f32[2, 4], 2"), TC_ERROR_ARGUMENT, "got 4",
                   "expected 3");
    assert_refused(tc_launch(kernel, NULL, 3, NULL), TC_ERROR_ARGUMENT, "expected 3");
    assert_runs(tc_launch(host_kernel(""), NULL, 0, NULL), ANY_TAG);
}

static void wrong_kind(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[4], n: i32, alpha: f32");
    assert_refused(launch(kernel, "7, 1, 1.0"), TC_ERROR_ARGUMENT, "argument 0 (x) is an integer",
                   "pass a tensor");
    assert_refused(launch(kernel, "none, 1, 1.0"), TC_ERROR_ARGUMENT, "(x) is none");
    assert_refused(launch(kernel, "f32[4], 1.0, 1.0"), TC_ERROR_ARGUMENT, "(n)", "tc_arg_int");
    assert_refused(launch(kernel, "f32[4], 1, pointer"), TC_ERROR_ARGUMENT, "(alpha)",
                   "tc_arg_float");

    struct call call = call_of("f32[4], 1, 1.0");
    call.args[1].kind = 77;
    assert_refused(tc_launch(kernel, call.args, call.count, NULL), TC_ERROR_ARGUMENT, "tc_arg");
}

static void malformed_tensors(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n]");
    float data[1];
    tc_tensor shapeless = tc_host_tensor(data, TC_F32, 1, NULL);
    tc_arg args[] = {tc_arg_tensor(NULL), tc_arg_tensor(&shapeless)};
    assert_refused(tc_launch(kernel, &args[0], 1, NULL), TC_ERROR_ARGUMENT, "x is not a valid");
    assert_refused(tc_launch(kernel, &args[1], 1, NULL), TC_ERROR_ARGUMENT, "x is not a valid");
    assert_refused(launch(kernel, "f32[-1]"), TC_ERROR_ARGUMENT, "negative");
    assert_refused(launch(kernel, "f32[4] null"), TC_ERROR_ARGUMENT, "x is NULL", "allocate");
    assert_refused(launch(kernel, "f32[4] null byte_offset 16"), TC_ERROR_ARGUMENT, "x is NULL");
}

static void views_are_a_layout_error(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATRIX);
    assert_refused(launch(kernel, "f32[4, 8] strides [1, 4]"), TC_ERROR_LAYOUT,
                   "stride 0 of x is 1", "expected 8", "contiguous copy");
    assert_refused(launch(kernel, "f32[4, 8] strides [0, 1]"), TC_ERROR_LAYOUT, "of x is 0");
    assert_refused(launch(kernel, "f32[4, 8] strides [16, 1]"), TC_ERROR_LAYOUT, "of x is 16");
    assert_refused(launch(kernel, "f32[4, 8] strides [8, -1]"), TC_ERROR_LAYOUT, "of x is -1");
    assert_runs(launch(kernel, "f32[4, 8] strides [8, 1]"), ANY_TAG);
}

static void layout_is_not_blamed_when_a_copy_would_not_help(void **state)
{
    (void)state;
    assert_refused(launch(host_kernel(MATMUL), "f32[2, 8] strides [1, 2], f32[8, 5], f32[2, 4]"),
                   TC_ERROR_ARGUMENT, "of B is 5");
}

static void declared_strides_allow_views(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[m, 8] strides [s, 1] where s % 4 == 0");
    assert_runs(launch(kernel, "f32[4, 8] strides [12, 1]"), ANY_TAG);
    assert_runs(launch(kernel, "f32[4, 8] strides [0, 1]"), ANY_TAG);
    assert_refused(launch(kernel, "f32[4, 8] strides [16, 2]"), TC_ERROR_LAYOUT, "stride 1 of x");
    assert_refused(launch(kernel, "f32[4, 8] strides [9, 1]"), TC_ERROR_LAYOUT, "s % 4 == 0",
                   "s = 9");
    assert_refused(launch(kernel, "f32[4, 8] strides [-8, 1]"), TC_ERROR_LAYOUT, "-8");
}

static void an_output_cannot_be_broadcast(void **state)
{
    (void)state;
    assert_refused(launch(host_kernel("out y: f32[n] strides [s]"), "f32[4] strides [0]"),
                   TC_ERROR_LAYOUT, "of y is 0", "written");
}

static void any_stride_suits_a_dimension_of_one(void **state)
{
    (void)state;
    assert_runs(launch(host_kernel(MATRIX), "f32[1, 8] strides [-77, 1]"), ANY_TAG);
    assert_runs(launch(host_kernel(MATRIX), "f32[8, 1] strides [1, 0]"), ANY_TAG);

    tc_kernel *kernel = host_kernel("x: f32[m, 8] strides [s, 1], y: f32[k, 8] strides [s, 1] "
                                    "where s % 4 == 0");
    assert_runs(launch(kernel, "f32[1, 8] strides [3, 1], f32[1, 8] strides [5, 1]"), ANY_TAG);
    assert_runs(launch(kernel, "f32[1, 8] strides [4, 1], f32[2, 8] strides [12, 1]"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[4], 12);
}

static void alignment_defaults_to_the_element_on_the_host(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n]");
    assert_runs(launch(kernel, "f32[4] + 4"), ANY_TAG);
    assert_refused(launch(kernel, "f32[4] + 2"), TC_ERROR_LAYOUT, "x is aligned to 2", "expected 4",
                   "aligned copy");
}

static void alignment_defaults_to_16_on_a_gpu(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel("x: f32[n]");
    assert_runs(launch(kernel, "f32[4] + 16 cuda 0"), ANY_TAG);
    assert_refused(launch(kernel, "f32[4] + 4 cuda 0"), TC_ERROR_LAYOUT, "x is", "expected 16");
    assert_runs(launch(gpu_kernel("x: f32[n] align 4"), "f32[4] + 4 cuda 0"), ANY_TAG);
}

static void byte_offset_is_applied_before_the_check(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n] align 128");
    assert_refused(launch(kernel, "f32[4] byte_offset 64"), TC_ERROR_LAYOUT, "expected 128");

    struct call call = call_of("f32[4] + 64 byte_offset 64");
    assert_runs(tc_launch(kernel, call.args, call.count, NULL), ANY_TAG);
    assert_int_equal(probe.words[0], (uintptr_t)memory_of(call, 0) + 64);
}

static void constraints_hold(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: u8[m] where m % 16 == 0, m <= 64");
    assert_runs(launch(kernel, "u8[64]"), ANY_TAG);
    assert_refused(launch(kernel, "u8[17]"), TC_ERROR_ARGUMENT, "m % 16 == 0", "m = 17", "variant");
    assert_refused(launch(kernel, "u8[80]"), TC_ERROR_ARGUMENT, "m <= 64", "m = 80");
}

static void division_rounds_down_and_never_traps(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("a: i64, b: i64, q: i64, r: i64, c: i64 "
                                    "where a // b == q, a % b == r, ceildiv(a, b) == c");
    assert_runs(launch(kernel, "7, 2, 3, 1, 4"), ANY_TAG);
    assert_runs(launch(kernel, "-7, 2, -4, 1, -3"), ANY_TAG);
    assert_runs(launch(kernel, "7, -2, -4, -1, -3"), ANY_TAG);
    assert_refused(launch(kernel, "7, 0, 0, 0, 0"), TC_ERROR_ARGUMENT, "b = 0");
    assert_refused(launch(kernel, "-9223372036854775808, -1, 0, 0, 0"), TC_ERROR_ARGUMENT,
                   "a // b");
    assert_refused(launch(host_kernel("a: i64 where a * a == 0"), "4294967296"), TC_ERROR_ARGUMENT,
                   "a * a");
}

static void linear_dimensions_are_solved_exactly(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("offsets: i32[2 * b + 1]");
    assert_runs(launch(kernel, "i32[7]"), ANY_TAG);
    assert_refused(launch(kernel, "i32[8]"), TC_ERROR_ARGUMENT, "of offsets is 8", "2 * b + 1");
    assert_refused(launch(host_kernel("offsets: i32[b + 1]"), "i32[0]"), TC_ERROR_ARGUMENT,
                   "b is -1");
}

static void an_integer_parameter_must_agree_with_the_shapes(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n], n: i32");
    assert_runs(launch(kernel, "f32[4], 4"), ANY_TAG);
    assert_refused(launch(kernel, "f32[4], 5"), TC_ERROR_ARGUMENT, "of x is 4", "n = 5");
}

static void scalars_must_be_in_range(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("a: i8, b: u16, c: i32, d: bool");
    assert_runs(launch(kernel, "-128, 65535, 2147483647, 1"), ANY_TAG);
    assert_refused(launch(kernel, "128, 0, 0, 0"), TC_ERROR_ARGUMENT, "a is 128", "-128 to 127");
    assert_refused(launch(kernel, "0, -1, 0, 0"), TC_ERROR_ARGUMENT, "b is -1");
    assert_refused(launch(kernel, "0, 0, 2147483648, 0"), TC_ERROR_ARGUMENT, "c is 2147483648");
    assert_refused(launch(kernel, "0, 0, 0, 2"), TC_ERROR_ARGUMENT, "d is 2");
    assert_refused(launch(host_kernel("h: f16"), "70000.0"), TC_ERROR_ARGUMENT, "h is", "range");
    assert_refused(launch(host_kernel("f: f32"), "1.0e39"), TC_ERROR_ARGUMENT, "f is", "range");
}

static void sizes_must_fit_the_index_width(void **state)
{
    (void)state;
    tc_kernel *narrow = host_kernel("x: u8[m, n]");
    assert_runs(launch(narrow, "u8[2147483647, 1]"), ANY_TAG);
    assert_refused(launch(narrow, "u8[4294967297, 1]"), TC_ERROR_ARGUMENT, "4294967297", "range",
                   "wider");
    assert_refused(launch(narrow, "u8[65536, 32768]"), TC_ERROR_ARGUMENT, "x spans 2147483648",
                   "64-bit variant");
    assert_refused(launch(narrow, "pointer, 65536, 32768"), TC_ERROR_ARGUMENT, "x spans");

    assert_runs(launch(host_kernel("x: u8[m, n] wide"), "u8[65536, 32768]"), ANY_TAG);
    assert_runs(launch(host_kernel("x: u8[65536, 32768]"), "u8[65536, 32768]"), ANY_TAG);

    tc_kernel *wide = host_kernel("x: u8[m, n] where m: i64, n: i64");
    assert_runs(launch(wide, "u8[4294967297, 1]"), ANY_TAG);
    assert_int_equal(probe.words[1], 4294967297);
    assert_refused(launch(wide, "u8[4294967296, 4294967296]"), TC_ERROR_ARGUMENT, "64 bits");
}

static void raw_pointers_are_followed_by_the_open_symbols(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATMUL " where m <= 16");
    assert_runs(launch(kernel, "pointer, pointer, pointer, 5"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[3], 5);
    assert_runs(launch(kernel, "pointer, pointer, f32[6, 4]"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[3], 6);

    assert_refused(launch(kernel, "pointer, pointer, pointer"), TC_ERROR_ARGUMENT, "expected 4",
                   "an integer for each of: m");
    assert_refused(launch(kernel, "pointer, pointer, pointer, 5.0"), TC_ERROR_ARGUMENT, "symbol m");
    assert_refused(launch(kernel, "pointer, pointer, pointer, -1"), TC_ERROR_ARGUMENT, "m = -1");
    assert_refused(launch(kernel, "pointer, pointer, pointer, 17"), TC_ERROR_ARGUMENT, "m <= 16");
    assert_refused(launch(kernel, "pointer, pointer + 1, pointer, 5"), TC_ERROR_LAYOUT, "B is");
    assert_refused(launch(kernel, "pointer, pointer null, pointer, 5"), TC_ERROR_ARGUMENT, "NULL");
}

static void memory_of_unknown_shape_takes_any_compact_tensor(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("typed: f32*, untyped: void*");
    assert_runs(launch(kernel, "pointer, pointer + 1"), ANY_TAG);
    assert_runs(launch(kernel, "f32[2, 3, 4], i8[5]"), ANY_TAG);
    assert_refused(launch(kernel, "f16[2], pointer"), TC_ERROR_ARGUMENT, "typed has dtype f16");
    assert_refused(launch(kernel, "pointer, i8[5] strides [2]"), TC_ERROR_LAYOUT, "untyped");
}

static void optional_parameters_pass_null(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[n], optional bias: f32[k]");
    assert_runs(launch(kernel, "f32[4], none"), ANY_TAG);
    assert_int_equal(probe.words[1], 0);
    assert_int_equal((int32_t)probe.words[3], 0);

    assert_runs(launch(kernel, "f32[4], f32[3]"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[3], 3);
    assert_refused(launch(kernel, "f32[4], f16[3]"), TC_ERROR_ARGUMENT, "bias has dtype");
    assert_refused(launch(kernel, "f32[4], f32[3] null"), TC_ERROR_ARGUMENT, "tc_arg_none");
}

static void sub_byte_tensors_may_be_packed(void **state)
{
    (void)state;
    static const char *const forms[] = {"u4[3, 16]", "u8[3, 8]", "i8[3, 8] strides [8, 1]",
                                        "u4x2[3, 8]"};
    tc_kernel *kernel = host_kernel("w: u4[3, k]");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_runs(launch(kernel, forms[i]), ANY_TAG);
        assert_int_equal((int32_t)probe.words[1], 16);
    }
    assert_refused(launch(kernel, "u16[3, 4]"), TC_ERROR_ARGUMENT, "expected u4");
    assert_refused(launch(kernel, "i4[3, 16]"), TC_ERROR_ARGUMENT, "expected u4");
    assert_refused(launch(host_kernel("w: u2[16]"), "u8[16]"), TC_ERROR_ARGUMENT, "64 unpacked");
}

static void a_launch_that_writes_nothing_is_skipped(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(MATMUL);
    probe.calls = 0;
    assert_ok(launch(kernel, "f32[0, 8] null, f32[8, 4], f32[0, 4] null"));
    assert_ok(launch(kernel, "f32[0, 8] + 1 strides [3, 7], f32[8, 4], f32[0, 4]"));
    assert_ok(launch(kernel, "pointer null, pointer, pointer null, 0"));
    assert_int_equal(probe.calls, 0);
    assert_refused(launch(kernel, "f32[0, 8], f16[8, 4], f32[0, 4]"), TC_ERROR_ARGUMENT, "dtype");
}

static void other_empty_launches_run(void **state)
{
    (void)state;
    assert_runs(launch(host_kernel("a: f32[m, k], out c: f32[m]"), "f32[4, 0] null, f32[4]"),
                ANY_TAG);
    assert_runs(launch(host_kernel("a: f32[m], c: f32[m]"), "f32[0], f32[0]"), ANY_TAG);
    assert_runs(launch(host_kernel("in a: f32[m]"), "f32[0]"), ANY_TAG);
    assert_runs(launch(host_kernel("unknown a: f32[m], out c: f32[m]"), "f32[0], f32[0]"), ANY_TAG);
    assert_runs(launch(host_kernel("out a: f32[m], inout c: f32[1]"), "f32[0], f32[1]"), ANY_TAG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_dtype),
        cmocka_unit_test(wrong_rank),
        cmocka_unit_test(wrong_shape),
        cmocka_unit_test(wrong_count),
        cmocka_unit_test(wrong_kind),
        cmocka_unit_test(malformed_tensors),
        cmocka_unit_test(views_are_a_layout_error),
        cmocka_unit_test(layout_is_not_blamed_when_a_copy_would_not_help),
        cmocka_unit_test(declared_strides_allow_views),
        cmocka_unit_test(an_output_cannot_be_broadcast),
        cmocka_unit_test(any_stride_suits_a_dimension_of_one),
        cmocka_unit_test(alignment_defaults_to_the_element_on_the_host),
        cmocka_unit_test(alignment_defaults_to_16_on_a_gpu),
        cmocka_unit_test(byte_offset_is_applied_before_the_check),
        cmocka_unit_test(constraints_hold),
        cmocka_unit_test(division_rounds_down_and_never_traps),
        cmocka_unit_test(linear_dimensions_are_solved_exactly),
        cmocka_unit_test(an_integer_parameter_must_agree_with_the_shapes),
        cmocka_unit_test(scalars_must_be_in_range),
        cmocka_unit_test(sizes_must_fit_the_index_width),
        cmocka_unit_test(raw_pointers_are_followed_by_the_open_symbols),
        cmocka_unit_test(memory_of_unknown_shape_takes_any_compact_tensor),
        cmocka_unit_test(optional_parameters_pass_null),
        cmocka_unit_test(sub_byte_tensors_may_be_packed),
        cmocka_unit_test(a_launch_that_writes_nothing_is_skipped),
        cmocka_unit_test(other_empty_launches_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
