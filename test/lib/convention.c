/* What a library's call() receives, and what becomes of its answer. */
#include "lib/harness/harness.h"

static tc_kernel *kernel_from(const char *library, const char *signature, const char *prototype)
{
    const char *path = new_cache();
    tc_kernel_file file = {.path = library, .signature = signature, .launch = prototype};
    publish_file(path, "k", TC_WRITE_NEW, file);
    return load(only_entry(view(path), "k"), 0);
}

static void assert_bad_prototype(const char *signature, const char *prototype,
                                 const char *complaint)
{
    tc_kernel_file file = {.path = probe_library(1), .signature = signature, .launch = prototype};
    assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                 complaint);
}

static void a_kernel_computes_its_result(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish(path, "scale", scale_kernel(3), SCALE_SIGNATURE);

    float x[] = {1, 2, 3};
    float y[] = {0, 0, 0, -1};
    const int64_t shape[] = {3};
    tc_tensor input = tc_host_tensor(x, TC_F32, 1, shape);
    tc_tensor output = tc_host_tensor(y, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&input), tc_arg_dltensor(&output)};

    tc_cache *cache;
    const tc_entry *entry;
    tc_kernel *kernel;
    assert_ok(tc_open_cache(path, NULL, &cache));
    assert_ok(tc_lookup(cache, "scale", args, 2, &entry));
    assert_ok(tc_load(entry, 0, &kernel));
    assert_ok(tc_launch(kernel, args, 2, NULL));
    tc_close_cache(cache);

    const float expected[] = {3, 6, 9, -1};
    assert_memory_equal(y, expected, sizeof expected);
}

static void parameters_come_first_then_dimensions_then_strides(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("x: f32[m, n] strides [s, 1], k: i32, out y: f32[k, p]");
    struct call call = call_of("f32[2, 3] strides [10, 1], 4, f32[4, 5]");
    assert_runs(tc_launch(kernel, call.args, call.count, NULL), ANY_TAG);
    assert_int_equal(probe.words[0], (uintptr_t)memory_of(call, 0));
    assert_int_equal((int32_t)probe.words[1], 4);
    assert_int_equal(probe.words[2], (uintptr_t)memory_of(call, 2));
    assert_int_equal((int32_t)probe.words[3], 2);
    assert_int_equal((int32_t)probe.words[4], 3);
    assert_int_equal((int32_t)probe.words[5], 5);
    assert_int_equal((int32_t)probe.words[6], 10);
}

static void a_symbol_is_placed_by_its_first_bare_appearance(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("q: f32[s * 4, 8], k: f32[t, 8], v: f32[s]");
    assert_runs(launch(kernel, "f32[12, 8], f32[5, 8], f32[3]"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[3], 5);
    assert_int_equal((int32_t)probe.words[4], 3);

    kernel = host_kernel("q: f32[s * h, 8], k: f32[t, 8], v: f32[s], h: i32");
    assert_runs(launch(kernel, "f32[12, 8], f32[5, 8], f32[3], 4"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[4], 5);
    assert_int_equal((int32_t)probe.words[5], 3);
}

static void a_host_kernel_gets_no_stream(void **state)
{
    (void)state;
    struct call call = call_of("f32[4]");
    tc_stream stream = fake_stream(fake_primary_context(0));
    assert_runs(tc_launch(host_kernel("x: f32[n]"), call.args, call.count, stream), ANY_TAG);
    assert_int_equal(probe.words[2], 0);
}

static void every_scalar_type_arrives_intact(void **state)
{
    (void)state;
    const char *library = compile_kernel(
        "int call(double *seen, int8_t a, float b, uint8_t c, double d, int16_t e, uint16_t f,\n"
        "         float g, int32_t h, uint32_t i, int64_t j, _Bool k, uint16_t l, uint16_t m)\n"
        "{\n"
        "    const double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m};\n"
        "    __builtin_memcpy(seen, all, sizeof all);\n"
        "    return 0;\n"
        "}\n");
    tc_kernel *kernel = kernel_from(library,
                                    "out seen: f64[13], a: i8, b: f32, c: u8, d: f64, e: i16, "
                                    "f: u16, g: f32, h: i32, i: u32, j: i64, k: bool, l: f16, "
                                    "m: bf16",
                                    NULL);
    struct call call = call_of("f64[13], -1, 0.5, 255, 0.1, -2, 65535, 7, -3, 4294967295, "
                               "-8589934592, 1, 1.5, -2.0");
    assert_ok(tc_launch(kernel, call.args, call.count, NULL));
    const double expected[] = {-1, 0.5,          255,           0.1, -2,     65535, 7,
                               -3, 4294967295.0, -8589934592.0, 1,   0x3e00, 0xc000};
    assert_memory_equal(memory_of(call, 0), expected, sizeof expected);
}

static void half_precision_rounds_to_nearest_even(void **state)
{
    (void)state;
    static const struct {
        const char *args;
        uint16_t f16;
        uint16_t bf16;
    } cases[] = {
        {"2049.0, 257.0", 0x6800, 0x4380},     {"2051.0, 259.0", 0x6802, 0x4382},
        {"2049.001, 257.001", 0x6801, 0x4381}, {"65519.0, 3.39e38", 0x7bff, 0x7f7f},
        {"6.0e-8, 9.2e-41", 0x0001, 0x0001},   {"-0.0, -1.0e-60", 0x8000, 0x8000},
    };
    tc_kernel *kernel = host_kernel("a: f16, b: bf16");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_runs(launch(kernel, cases[i].args), ANY_TAG);
        assert_int_equal((uint16_t)probe.words[0], cases[i].f16);
        assert_int_equal((uint16_t)probe.words[1], cases[i].bf16);
    }
}

static void a_prototype_binds_by_name(void **state)
{
    (void)state;
    tc_kernel *kernel = kernel_from(probe_library(1), "x: f32[n], alpha: f64, out y: f32[b + 1]",
                                    "extern \"C\" int call(int64_t n, float *__restrict__ y, "
                                    "double alpha, int b, const float *x, cudaStream_t stream)");
    struct call call = call_of("f32[7], 0.25, f32[4]");
    assert_runs(tc_launch(kernel, call.args, call.count, NULL), 1);
    assert_int_equal(probe.words[0], 7);
    assert_int_equal(probe.words[1], (uintptr_t)memory_of(call, 2));
    assert_int_equal((int32_t)probe.words[2], 3);
    assert_int_equal(probe.words[3], (uintptr_t)memory_of(call, 0));
    assert_true(probe.reals[0] == 0.25);
}

static void a_parameter_may_bear_the_name_of_a_qualifier(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("restrict: f32[4], const: i32");
    assert_runs(launch(kernel, "f32[4], 7"), ANY_TAG);
    assert_int_equal((int32_t)probe.words[1], 7);
}

static void a_prototype_must_suit_the_signature(void **state)
{
    (void)state;
    assert_bad_prototype("x: f32[n]", "int call(float *x, int m)", "m is no parameter or symbol");
    assert_bad_prototype("x: f32[n]", "int call(float *x, short n)", "type of n");
    assert_bad_prototype("x: f32[n]", "int call(int x, int n)", "type of x");
    assert_bad_prototype("a: f32", "int call(double a)", "type of a");
    assert_bad_prototype("a: f32", "int call(struct pair a)", "known scalar type");
    assert_bad_prototype("a: f32", "float call(float a)", "a function that returns int");
    assert_bad_prototype("a: f32", "int call(float a", "expected ')'");
}

static void a_gpu_prototype_needs_a_stream(void **state)
{
    (void)state;
    tc_kernel_file file = {.path = probe_library(1),
                           .signature = "x: f32[4]",
                           .launch = "int call(float *x)",
                           .target = "sm_90"};
    assert_error(try_publish(new_cache(), "k", TC_WRITE_NEW, file, NULL), TC_ERROR_ARGUMENT,
                 "cudaStream_t");
}

static void a_void_function_has_no_result_to_check(void **state)
{
    (void)state;
    int tag = fresh_tag();
    probe = (struct probe){.init_result = -1, .call_result = -1};
    assert_runs(launch(kernel_from(probe_library(tag), "n: i32", "void call(int n)"), "1"), tag);
    assert_int_equal(probe.inits, 1);
    probe = (struct probe){0};
}

static void init_alone_may_be_void(void **state)
{
    (void)state;
    probe = (struct probe){.init_result = -1, .call_result = -3};
    tc_kernel *kernel =
        kernel_from(probe_library(fresh_tag()), "n: i32", "void init(); int call(int n)");
    assert_error(launch(kernel, "1"), TC_ERROR_KERNEL, "call() returned -3");
    probe = (struct probe){0};
}

static void a_failure_carries_the_kernels_reason(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel("");
    probe = (struct probe){.call_result = -7, .reason = "out of \x1b[31mshared memory"};
    assert_error(launch(kernel, ""), TC_ERROR_KERNEL, "-7", "shared memory");
    assert_lacks(tc_last_error(), "\x1b");

    probe.reason = NULL;
    assert_error(launch(kernel, ""), TC_ERROR_KERNEL, "no reason");
    probe = (struct probe){0};
    assert_runs(launch(kernel, ""), ANY_TAG);
}

static void init_and_get_last_error_are_optional(void **state)
{
    (void)state;
    tc_kernel *kernel =
        kernel_from(compile_kernel("int call(int n) { return n; }"), "n: i32", NULL);
    assert_ok(launch(kernel, "0"));
    assert_error(launch(kernel, "5"), TC_ERROR_KERNEL, "returned 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_computes_its_result),
        cmocka_unit_test(parameters_come_first_then_dimensions_then_strides),
        cmocka_unit_test(a_symbol_is_placed_by_its_first_bare_appearance),
        cmocka_unit_test(a_host_kernel_gets_no_stream),
        cmocka_unit_test(every_scalar_type_arrives_intact),
        cmocka_unit_test(half_precision_rounds_to_nearest_even),
        cmocka_unit_test(a_prototype_binds_by_name),
        cmocka_unit_test(a_parameter_may_bear_the_name_of_a_qualifier),
        cmocka_unit_test(a_prototype_must_suit_the_signature),
        cmocka_unit_test(a_gpu_prototype_needs_a_stream),
        cmocka_unit_test(a_void_function_has_no_result_to_check),
        cmocka_unit_test(init_alone_may_be_void),
        cmocka_unit_test(a_failure_carries_the_kernels_reason),
        cmocka_unit_test(init_and_get_last_error_are_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
