/* Libraries whose function is not called call(), and the choice between a library's ABIs. */
#include "lib/harness/harness.h"
#include "support/cubin.h"

#define TWICE                                                                                      \
    "int twice_default(void *stream, float *x, float *y, int n)"                                   \
    "{ for (int i = 0; i < n; i++) y[i] = 2 * x[i]; return n == 3 ? 700 : 0; }\n"
#define FFI_EXPORT "int __tvm_ffi_plus_one(void *a, void *b, int c, void *d) { return 0; }\n"
#define PROTOTYPE "CUresult twice_default(CUstream stream, CUdeviceptr x, CUdeviceptr y, int32_t n)"

static tc_status try_add(const char *path, const char *source, const char *launch,
                         const char *target)
{
    const tc_kernel_file file = {.path = compile_kernel(source),
                                 .signature = SCALE_SIGNATURE,
                                 .launch = launch,
                                 .target = target};
    return try_publish(path, "k", TC_WRITE_NEW, file, NULL);
}

static void the_prototype_names_the_function(void **state)
{
    (void)state;
    const char *path = new_cache();
    assert_ok(try_add(path, TWICE FFI_EXPORT "int call(void) { return 1; }", PROTOTYPE, NULL));
    const tc_entry *entry = only_entry(view(path), "k");
    assert_string_equal(tc_entry_describe(entry)->abi, "function");
    assert_string_equal(tc_entry_describe(entry)->launch,
                        "int twice_default(cudaStream_t stream, void *x, void *y, int32_t n)");
    assert_ok(tc_check_load(entry));

    struct call call = call_of("f32[2], f32[2]");
    ((float *)memory_of(call, 0))[1] = 21;
    assert_ok(tc_launch(load(entry, 0), call.args, call.count, NULL));
    assert_int_equal((int)((float *)memory_of(call, 1))[1], 42);
    assert_error(launch(load(entry, 0), "f32[3], f32[3]"), TC_ERROR_KERNEL,
                 "twice_default() returned 700");
}

static void a_refusal_lists_what_is_exported(void **state)
{
    (void)state;
    assert_error(try_add(new_cache(), TWICE, NULL, NULL), TC_ERROR_UNSUPPORTED,
                 "does not export call()", "It exports twice_default", "'int twice_default(");
    assert_error(try_add(new_cache(), TWICE FFI_EXPORT, "int twice(float *x)", NULL),
                 TC_ERROR_UNSUPPORTED, "does not export twice()", "It exports twice_default;",
                 "'NAME(x, y)'; it exports plus_one");
    assert_ok(try_add(new_cache(), TWICE FFI_EXPORT "int call(void) { return 1; }",
                      "plus_one(x, y)", NULL));
    assert_error(try_add(new_cache(), "int table[4] = {1};", "int table(float *x)", NULL),
                 TC_ERROR_UNSUPPORTED, "does not export table()");
}

static void a_library_that_launches_is_no_host_kernel(void **state)
{
    (void)state;
    const char *source = "int cuLaunchKernel(void); int twice_default(void) "
                         "{ return cuLaunchKernel(); }";
    assert_error(try_add(new_cache(), source, PROTOTYPE, NULL), TC_ERROR_ARGUMENT,
                 "give the target");
    assert_ok(try_add(new_cache(), source, PROTOTYPE, "sm_90"));

    const char *path = new_cache();
    source = format("%s __asm__(\".data; .balign 16; .incbin \\\"%s\\\"; .text\");", source,
                    stand_in_cubin("sm_90a", "twice(8, 8, 4)"));
    assert_ok(try_add(path, source, PROTOTYPE, NULL));
    assert_string_equal(tc_entry_describe(only_entry(view(path), "k"))->target, "sm_90a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prototype_names_the_function),
        cmocka_unit_test(a_refusal_lists_what_is_exported),
        cmocka_unit_test(a_library_that_launches_is_no_host_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
