/* Loading has a library's own CUDA runtime load its kernels. This one is a stand-in that counts. */
#include <string.h>

#include "lib/harness/harness.h"

enum { PLAIN = 1, MANGLED = 10, STATIC = 100 };

static const char source[] =
    "#define LOCAL __attribute__((used)) static\n"
    "#define NAMED(name, symbol) LOCAL void name(void) __asm__(symbol); "
    "    static void name(void) { seen += 10000; }\n"
    "static int seen, last_error;\n"
    "NAMED(plain, \"plain\") NAMED(stub_1, \"_Z24__device_stub__Z5plainPfPf\")\n"
    "NAMED(mangled, \"_ZN1a1bEv\") NAMED(stub_2, \"_Z23__device_stub__ZN1a1bEvv\")\n"
    "NAMED(hidden, \"_ZL6hiddenv\") NAMED(stub_3, \"_ZL24__device_stub__Z6hiddenvv\")\n"
    "NAMED(orphan, \"_Z22__device_stub__Z4gonevv\") NAMED(cut_short, \"_Z99__device_stub__Z\")\n"
    "LOCAL int cudaFuncGetAttributes(void *attributes, const void *kernel) {\n"
    "    seen += kernel == plain ? 1 : kernel == mangled ? 10 : kernel == hidden ? 100 : 10000;\n"
    "    return kernel == mangled ? (last_error = 1000) : 0;\n"
    "}\n"
    "LOCAL int cudaGetLastError(void) { last_error = 0; return 0; }\n"
    "int call(int *result) { *result = seen + last_error; return 0; }\n";

static int seen_by(const char *flags, const char *target)
{
    const char *path = new_cache();
    tc_kernel_file file = {
        .path = compile_kernel_with(format("%s int tag = %d;", source, fresh_tag()), flags),
        .signature = "result: i32[1]",
        .target = target,
    };
    publish_file(path, "k", TC_WRITE_NEW, file);
    struct call call = call_of("pointer");
    assert_ok(tc_launch(load(only_entry(view(path), "k"), 0), call.args, 1, NULL));
    return *(int *)memory_of(call, 0);
}

static void each_kernel_is_loaded_once_and_none_is_run(void **state)
{
    (void)state;
    assert_int_equal(seen_by("-O0", "sm_90"), PLAIN + MANGLED + STATIC);
}

static void a_stripped_library_and_a_host_kernel_are_left_alone(void **state)
{
    (void)state;
    assert_int_equal(seen_by("-O0 -s", "sm_90"), 0);
    assert_int_equal(seen_by("-O0", NULL), 0);
}

static void a_runtime_that_is_newer_than_the_driver_fails_the_load(void **state)
{
    (void)state;
    const char *result = strstr(source, "= 1000) :");
    const char *linked_in =
        format("%.*s= 35%s", (int)(result - source), source, result + strlen("= 1000"));
    const char *shared = "int cudaGetDeviceCount(int *count) { return 35; } void call(void) {}";
    const char *const sources[] = {linked_in, shared};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const char *path = new_cache();
        const tc_kernel_file file = {
            .path = compile_kernel_with(sources[i], "-O0"), .signature = "", .target = "sm_90"};
        publish_file(path, "k", TC_WRITE_NEW, file);
        assert_error(try_load(only_entry(view(path), "k"), 0), TC_ERROR_UNSUPPORTED,
                     "newer than the driver");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_is_loaded_once_and_none_is_run),
        cmocka_unit_test(a_stripped_library_and_a_host_kernel_are_left_alone),
        cmocka_unit_test(a_runtime_that_is_newer_than_the_driver_fails_the_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
