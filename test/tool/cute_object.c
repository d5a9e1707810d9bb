/* Adding a stand-in for an object file of CuTe DSL, and what doctor says of its libraries. */
#include "support/ffi_export.h"
#include "tool/support/tool.h"

#define OPTIONS "--name k --signature 'out y: f32[1]' --launch 'func(y)'"

static void an_object_is_linked_the_same_way_under_any_name(void **state)
{
    (void)state;
    const char *other = scratch_path("@-a b$(c).o");
    copy_file(cute_object(), other);
    const char *id = json_at(tool_succeeds("add '%s' --json " OPTIONS, cute_object()), "0.id");
    assert_string_equal(json_at(tool_succeeds("add '%s' --json " OPTIONS, other), "0.id"), id);
    assert_string_equal(json_at(tool_succeeds("ls --json"), "0.target"), "sm_90a");
}

static void a_refusal_names_the_object(void **state)
{
    (void)state;
    const char *object = cute_object();
    assert_contains(tool_fails("add '%s' --name k --signature ''", object), object,
                    "it exports func");
    assert_contains(tool_fails("add '%s' --target sm_80 " OPTIONS, object), object, "sm_90a");

    const char *plain = compile_kernel_with(
        "int _cudaLibraryLoadData(void); int f(void) { return _cudaLibraryLoadData(); }", "-c");
    assert_contains(tool_fails("add '%s' " OPTIONS, plain), plain, "--enable-tvm-ffi");

    struct outcome outcome =
        run_shell(format("PATH=/nowhere '%s' add '%s' " OPTIONS, build_path("tilecache"), object));
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, object, "install a C compiler");
}

static void doctor_says_how_to_get_the_runtime(void **state)
{
    (void)state;
    tool_succeeds("add '%s' " OPTIONS, cute_object());
    assert_contains(tool_reports_failure("doctor").out, "libcute_dsl_runtime.so",
                    "nvidia-cutlass-dsl-libs-cu13", "LD_LIBRARY_PATH");
    assert_contains(tool_fails("run k"), "libcute_dsl_runtime.so");

    const char *directory = scratch_directory();
    copy_file(compile_kernel("int _cudaLibraryLoadData(float *y) { *y = 42; return 0; }"),
              format("%s/libcute_dsl_runtime.so", directory));
    const char *tool = format("LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH\":'%s' '%s'", directory,
                              build_path("tilecache"));
    assert_contains(shell_output(format("%s doctor --load", tool)), "Found nothing");
    assert_contains(shell_output(format("%s run k", tool)), " 42");
}

static void doctor_misses_tvm_ffi_only_where_we_do_not_stand_in(void **state)
{
    (void)state;
    const char *flags =
        format("-Wl,--no-as-needed '%s'", compile_kernel_with("", "-Wl,-soname,libtvm_ffi.so"));
    tool_add(ffi_export("f", "", flags), "export", "", "--launch 'f()'");
    assert_contains(tool_succeeds("doctor --load"), "Found nothing");
    tool_add(compile_kernel_with("int call(void) { return 0; }", flags), "call", "", "");
    assert_contains(tool_reports_failure("doctor").out, "libtvm_ffi.so");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(an_object_is_linked_the_same_way_under_any_name),
        tool_test(a_refusal_names_the_object),
        tool_test(doctor_says_how_to_get_the_runtime),
        tool_test(doctor_misses_tvm_ffi_only_where_we_do_not_stand_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
