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

static void a_wrapper_of_a_cuda_library_needs_a_target(void **state)
{
    (void)state;
    const char *source = "int cublasSscal_v2(void); int twice_default(void) "
                         "{ return cublasSscal_v2(); }";
    assert_error(try_add(new_cache(), source, PROTOTYPE, NULL), TC_ERROR_ARGUMENT, "such as sm_90");
    assert_ok(try_add(new_cache(), source, PROTOTYPE, "sm_90"));
}

static const char *embed(const char *section, const char *path)
{
    return format("__asm__(\".pushsection %s; .balign 8; .incbin \\\"%s\\\"; .popsection\");",
                  section, path);
}

static void the_target_has_every_embedded_image(void **state)
{
    (void)state;
    const char *source = format(
        "int cuLaunchKernel(void); int twice_default(void) { return cuLaunchKernel(); }"
        "%s%s%s%s",
        embed(".rodata", stand_in_fatbin()), embed(".rodata", stand_in_cubin("sm_86", "k()")),
        embed(".data", stand_in_cubin("sm_75", "k()")),
        embed(".data", stand_in_cubin("sm_100a", "k()")));
    const char *path = new_cache();
    assert_ok(try_add(path, source, PROTOTYPE, "sm_90,sm_80"));
    assert_string_equal(tc_entry_describe(only_entry(view(path), "k"))->target,
                        "sm_100a,sm_90,sm_86,sm_75,compute_80");
}

static const tc_entry *entry_of(const char *library, const char *launch, const char *target)
{
    const char *path = new_cache();
    publish_file(
        path, "k", TC_WRITE_NEW,
        (tc_kernel_file){.path = library, .signature = "", .launch = launch, .target = target});
    return only_entry(view(path), "k");
}

static tc_status run_once(const char *library, const char *description, const char *target)
{
    return launch(load(entry_of(library, description, target), 0), "");
}

#define HELPERS "int init(void); const char *get_last_error(void); "

static void only_declared_helpers_are_called(void **state)
{
    (void)state;
    const char *library = compile_kernel("static int runs; int init(void) { runs++; return 0; }"
                                         "const char *get_last_error(void) { return \"ours\"; }"
                                         "int f(void) { return 10 + runs; }");
    assert_error(run_once(library, "int f()", NULL), TC_ERROR_KERNEL, "10: it gives no reason");
    assert_error(run_once(library, "int init(); int f()", NULL), TC_ERROR_KERNEL,
                 "11: it gives no reason");
    assert_error(run_once(library, HELPERS "int f()", NULL), TC_ERROR_KERNEL, "11: ours");

    const char *const forms[][2] = {
        {"char *get_last_error(); CUresult init(); int f();", HELPERS "int f(void)"},
        {"void init(); void f()", "void init(void); void f(void)"},
        {"void f()", "void f(void)"},
        {"void init();", "void init(void)"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_string_equal(tc_entry_describe(entry_of(library, forms[i][0], NULL))->launch,
                            forms[i][1]);
    }
}

static void a_helper_that_cannot_be_called_is_refused(void **state)
{
    (void)state;
    const char *const unfit[] = {"int init(struct context *c);", "float init();",
                                 "int get_last_error();", "char *get_last_error(int code);"};
    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        assert_error(try_add(new_cache(), TWICE, format("%s" PROTOTYPE, unfit[i]), NULL),
                     TC_ERROR_ARGUMENT, "leave any other out");
    }
    assert_error(try_add(new_cache(), TWICE, "int init();" PROTOTYPE, NULL), TC_ERROR_UNSUPPORTED,
                 "does not export init()");
    assert_error(try_add(new_cache(), TWICE, "char *get_last_error();" PROTOTYPE, NULL),
                 TC_ERROR_UNSUPPORTED, "does not export get_last_error()");
}

/* Each function returns 0 only in a copy that was bound and initialised as its own ABI says. */
static void two_abis_of_one_library_load_in_either_order(void **state)
{
    (void)state;
    const char *const bindings[] = {
        "void *TVMFFIEnvGetStream(int, int) __attribute__((weak));\n"
        "#define IS_BOUND(expected) (!TVMFFIEnvGetStream != expected)",
        "#define IS_BOUND(expected) 1",
    };
    const char *const launches[] = {"f(stream)", "int init(); int g(CUstream stream)"};
    for (size_t i = 0; i < 2 * COUNT_OF(bindings); i++) {
        const char *library = compile_kernel(
            format("%s\nint serial = %zu; static int runs; int init(void) { return runs++; }"
                   "int __tvm_ffi_f(void) { return !IS_BOUND(1) || runs != 0; }"
                   "int g(void) { return !IS_BOUND(0) || runs != 1; }",
                   bindings[i / 2], i));
        for (size_t turn = i; turn < i + 3; turn++) {
            assert_ok(run_once(library, launches[turn % 2], "sm_90"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prototype_names_the_function),
        cmocka_unit_test(a_refusal_lists_what_is_exported),
        cmocka_unit_test(a_library_that_launches_is_no_host_kernel),
        cmocka_unit_test(a_wrapper_of_a_cuda_library_needs_a_target),
        cmocka_unit_test(the_target_has_every_embedded_image),
        cmocka_unit_test(only_declared_helpers_are_called),
        cmocka_unit_test(a_helper_that_cannot_be_called_is_refused),
        cmocka_unit_test(two_abis_of_one_library_load_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
