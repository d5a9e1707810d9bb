/* A CPU module that tvm-ffi built, with no libtvm_ffi.so and beside the real one. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "abi/ffi/objects.h"
#include "support/test.h"

#define PLAIN "x: f32[m], out y: f32[n]"

static const char *runtime_path(void)
{
    const char *path = getenv("TVM_FFI_RUNTIME");
    if (!path) {
        skip_because("TVM_FFI_RUNTIME is not set; run make test-ffi-module");
    }
    return path;
}

static const char *module_path(void)
{
    return build_path("test/readers/producers/ffi_module.so");
}

static tc_kernel *kernel_of(const char *signature, const char *launch)
{
    const char *path = scratch_path("cache");
    const tc_kernel_file file = {.path = module_path(), .signature = signature, .launch = launch};
    publish_file(path, "k", TC_WRITE_NEW, file);
    tc_kernel *kernel;
    assert_ok(tc_load(only_entry(open_cache(path), "k"), 0, &kernel));
    return kernel;
}

static float x_values[] = {1, 2, 3, 4};
static float y_values[4];

static tc_status launch_on(tc_kernel *kernel, tc_dtype x_type, int64_t m, int64_t n)
{
    const tc_tensor x = tc_host_tensor(x_values, x_type, 1, &m);
    const tc_tensor y = tc_host_tensor(y_values, TC_F32, 1, &n);
    memset(y_values, 0, sizeof y_values);
    return tc_launch(kernel, (tc_arg[]){tc_arg_tensor(&x), tc_arg_tensor(&y)}, 2, NULL);
}

static const char *result_of(const char *launch)
{
    assert_ok(launch_on(kernel_of(PLAIN, launch), TC_F32, 4, 4));
    return format("%g %g %g %g", y_values[0], y_values[1], y_values[2], y_values[3]);
}

static void check_results_and_errors(void)
{
    assert_string_equal(result_of("affine(x, none, y, (0.5, false))"), "0.5 1 1.5 2");
    assert_string_equal(result_of("affine(x, none, y, (2, true))"), "-2 -4 -6 -8");
    assert_string_equal(result_of("fill(y, (7, n, -1))"), "7 4 -1 0");

    tc_kernel *kernel = kernel_of(PLAIN, "affine(x, none, y, (1.0, false))");
    assert_error(launch_on(kernel, TC_F32, 2, 4), TC_ERROR_ARGUMENT, "x has 2 elements, and y 4");
    assert_error(launch_on(kernel, TC_F32, 3, 3), TC_ERROR_KERNEL, "three is unlucky");
    kernel = kernel_of("x: i32[m], out y: f32[n]", "affine(x, none, y, (1.0, false))");
    assert_error(launch_on(kernel, TC_I32, 4, 4), TC_ERROR_KERNEL, "int32 vs. float32");
    assert_error(launch_on(kernel_of(PLAIN, "affine(x, 1.5, y, (1.0, false))"), TC_F32, 4, 4),
                 TC_ERROR_ARGUMENT, "argument #1", "but got `float`");
    assert_error(launch_on(kernel_of(PLAIN, "affine((x), none, y, (1.0, false))"), TC_F32, 4, 4),
                 TC_ERROR_ARGUMENT, "but got `ffi.Array`");
}

static void run_alone(void *context)
{
    (void)context;
    assert_null(dlopen(module_path(), RTLD_NOW));
    assert_contains(dlerror(), "libtvm_ffi.so");
    check_results_and_errors();
    assert_null(dlopen("libtvm_ffi.so", RTLD_NOW | RTLD_NOLOAD));
}

static void it_runs_with_no_runtime(void **state)
{
    (void)state;
    runtime_path();
    run_in_child(run_alone, NULL);
}

/* Each runtime must get the errors of its own calls of the module, and no others. */
static void run_beside(void *comes_first)
{
    if (!comes_first) {
        check_results_and_errors();
    }
    void *runtime = dlopen(runtime_path(), RTLD_NOW | RTLD_GLOBAL);
    void *module = dlopen(module_path(), RTLD_NOW | RTLD_GLOBAL);
    assert_true(runtime && module);
    void (*take_error)(struct ffi_error **);
    int (*affine)(void *, const struct ffi_value *, int32_t, struct ffi_value *);
    *(void **)&take_error = dlsym(runtime, "TVMFFIErrorMoveFromRaised");
    *(void **)&affine = dlsym(module, "__tvm_ffi_affine");

    struct ffi_error *error;
    check_results_and_errors();
    take_error(&error);
    assert_null(error);
    assert_int_equal(affine(NULL, NULL, 0, &(struct ffi_value){0}), -1);
    take_error(&error);
    assert_non_null(error);
    assert_contains(error->message.data, "Mismatched number of arguments");
}

static void it_runs_beside_the_real_runtime(void **state)
{
    runtime_path();
    run_in_child(run_beside, state);
    run_in_child(run_beside, NULL);
}

static void errors_and_results_are_not_leaked(void **state)
{
    (void)state;
    runtime_path();
    tc_kernel *failing = kernel_of("x: i32[m], out y: f32[n]", "affine(x, none, y, (1.0, false))");
    tc_kernel *returning = kernel_of(PLAIN, "fill(y, (1, 2))");
    size_t used[2];
    for (size_t round = 0; round < COUNT_OF(used); round++) {
        for (int i = 0; i < 200; i++) {
            assert_status(launch_on(failing, TC_I32, 4, 4), TC_ERROR_KERNEL);
            assert_ok(launch_on(returning, TC_F32, 4, 4));
        }
        used[round] = mallinfo2().uordblks;
    }
    assert_int_equal(used[1], used[0]);
}

static void compare_names(void *context)
{
    (void)context;
    void *runtime = dlopen(runtime_path(), RTLD_NOW);
    assert_non_null(runtime);
    int (*parse_dtype)(const struct ffi_text *, tc_dtype *);
    const struct ffi_type *(*describe_type)(int32_t);
    *(void **)&parse_dtype = dlsym(runtime, "TVMFFIDataTypeFromString");
    *(void **)&describe_type = dlsym(runtime, "TVMFFIGetTypeInfo");

    char *names = format("int4 uint8 float16 float32x4 bfloat16 bool float8_e4m3fn float8_e5m2 "
                         "float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float4_e2m1fnx2");
    while (names) {
        const char *name = strsep(&names, " ");
        tc_dtype dtype;
        struct ffi_value ours;
        assert_int_equal(parse_dtype(&(struct ffi_text){name, strlen(name)}, &dtype), 0);
        assert_int_equal(ffi_name_dtype(&dtype, &ours), 0);
        const struct ffi_text *text = (const void *)((struct ffi_object *)ours.pointer + 1);
        assert_string_equal(text->data, name);
    }
    static const int32_t types[] = {FFI_NONE,     FFI_INT,    FFI_BOOL,   FFI_FLOAT, FFI_POINTER,
                                    FFI_DLTENSOR, FFI_OBJECT, FFI_TENSOR, FFI_TUPLE};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_string_equal(ffi_describe_type(types[i])->name.data,
                            describe_type(types[i])->name.data);
        assert_int_equal(ffi_describe_type(types[i])->depth, describe_type(types[i])->depth);
    }
}

static void types_have_the_real_runtimes_names(void **state)
{
    (void)state;
    runtime_path();
    run_in_child(compare_names, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_runs_with_no_runtime),
        cmocka_unit_test(it_runs_beside_the_real_runtime),
        cmocka_unit_test(errors_and_results_are_not_leaked),
        cmocka_unit_test(types_have_the_real_runtimes_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
