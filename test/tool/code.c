/* The C that we give people, from `show --code` and in docs/examples, compiles and runs. */
#include "tool/support/tool.h"

/* Builds a program as C and as C++, and returns what both print. */
static const char *build_and_run(const char *source)
{
    static const char *const compilers[] = {"${CC:-cc} -x c -std=c11",
                                            "${CXX:-c++} -x c++ -std=c++11"};
    const char *program = scratch_path("program");
    const char *printed[COUNT_OF(compilers)];
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        shell_output(format("%s -Wall -Wextra -Wpedantic -Wshadow -Werror -Iinclude '%s' $LDFLAGS "
                            "-L'%s' -Wl,-rpath,'%s' -ltilecache -o '%s'",
                            compilers[i], source, build_path("."), build_path("."), program));
        printed[i] = shell_output(format("'%s'", program));
    }
    assert_string_equal(printed[0], printed[1]);
    return printed[0];
}

/* Pastes `code` into a program that evaluates `call`, and returns y as that leaves it. */
static const char *paste_and_run(const char *code, const char *call)
{
    const char *source = scratch_text(
        "program.c", format("#include <stdio.h>\n"
                            "%s"
                            "float x[] __attribute__((aligned(256))) = {1, 2, 3, 4};\n"
                            "float y[4] __attribute__((aligned(256)));\n"
                            "float scratch[4] __attribute__((aligned(256)));\n"
                            "int main(void)\n"
                            "{\n"
                            "    tc_cache *cache;\n"
                            "    if (tc_open_cache(NULL, NULL, &cache) || %s) {\n"
                            "        fputs(tc_last_error(), stderr);\n"
                            "        return 1;\n"
                            "    }\n"
                            "    tc_close_cache(cache);\n"
                            "    printf(\"%%g %%g %%g %%g\", y[0], y[1], y[2], y[3]);\n"
                            "}\n",
                            code, call));
    return build_and_run(source);
}

static void code_launches_a_name_or_exactly_one_variant(void **state)
{
    (void)state;
    const char *first = tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE, "");
    const char *by_name = tool_succeeds("show scale --code");
    assert_string_equal(json_at(tool_succeeds("show scale --code --json"), "code"), by_name);
    assert_string_equal(paste_and_run(by_name, "launch_scale(cache, x, y, 4)"), "2 4 6 8");

    tool_add(scale_kernel(3), "scale", SCALE_SIGNATURE, "--append --default");
    const char *for_both = tool_succeeds("show scale --code");
    assert_contains(for_both, "several variants");
    assert_string_equal(paste_and_run(for_both, "launch_scale(cache, x, y, 4)"), "3 6 9 12");

    tool_add(scale_kernel(4), "scale", "x: i32[n], out y: i32[n]", "--append");
    assert_contains(tool_fails("show scale --code"), "ambiguous", format("@%.12s", first));
    const char *by_id = tool_succeeds("show @%.6s --code", first);
    assert_contains(by_id, first);
    assert_string_equal(paste_and_run(by_id, "launch_scale(cache, x, y, 4)"), "2 4 6 8");
}

static void code_covers_the_signature_language(void **state)
{
    (void)state;
    const char *library = compile_kernel(
        "int call(float *a, void *bias, void *q, void *raw, float *y, float *w, float alpha,\n"
        "         int t, int m, int s, int k)\n"
        "{ y[0] = a[s] * alpha; y[1] = t + m; y[2] = k; y[3] = !bias && q && raw && w; return 0; "
        "}");
    tool_add(library, "k",
             "a: f32[m, 1] strides [s, 1], optional bias: f32[], "
             "q: i2[ceildiv(k, 2) + min(m, t), max(k // 3, 4)], raw: void*, out y: f32[4], "
             "workspace w: f32[m], alpha: f32, t: i32",
             "--launch 'int call(float *a, void *bias, void *q, void *raw, float *y, float *w, "
             "float alpha, int t, int m, int s, int k)'");
    const char *code = tool_succeeds("show k --code");
    assert_contains(code, "double alpha, int64_t t, int64_t m,", "int64_t k, int64_t s,",
                    "size_t workspace_size)");
    assert_string_equal(
        paste_and_run(code, "launch_k(cache, x, NULL, x, x, y, 0.5, 5, 2, 17, 3, scratch, 8)"),
        "2 7 17 1");
}

static void code_launches_gpu_kernels_and_kernels_without_parameters(void **state)
{
    (void)state;
    tool_add(scale_kernel(2), "gpu", SCALE_SIGNATURE, "--target sm_90");
    tool_add(idle_kernel(), "bare", "", "");
    const char *code =
        format("%s%s", tool_succeeds("show gpu --code"), tool_succeeds("show bare --code"));
    assert_string_equal(
        paste_and_run(code, "launch_bare(cache) || launch_gpu(cache, x, y, 4, 1, NULL)"),
        "2 4 6 8");
}

static void no_name_can_break_out_of_the_code(void **state)
{
    (void)state;
    const char *name = "*/ \"); abort(); /* ?\?/ %s \xc3\xa9\\";
    tool_add(scale_kernel(2), name,
             "class: f32[cache], out class_shape: f32[cache], tc_dispatch: i32, int64_t: f32",
             "--launch 'int call(float *class, float *class_shape, int cache, int tc_dispatch, "
             "float int64_t)'");
    const char *code = tool_succeeds("show '%s' --code", name);
    assert_string_equal(
        paste_and_run(code, "launch________abort____________s____(cache, x, y, 0, 0, 4)"),
        "2 4 6 8");
}

static void the_example_runs(void **state)
{
    (void)state;
    tool_add(compile_kernel(read_file("docs/examples/scale.c", NULL)), "scale",
             "x: f32[n], out y: f32[n], alpha: f32", "");
    assert_contains(build_and_run("docs/examples/launch.c"), "10 20 30 40", "correct");
}

static void code_divides_as_the_library_does(void **state)
{
    (void)state;
    static const char *const sizes[] = {
        "n + -n % 3 - 2",
        "-(-n // 3) * 2",
        "ceildiv(n - 9, 2) + 6",
        "ceildiv(-n, k - 4) * 2",
        "2 * n // k % 5 + 1 - 2 * 2 // 4",
        "65536 * 65536 * n // 4294967296",
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *signature = format("x: f32[n], out y: f32[%s], k: i32", sizes[i]);
        const char *kernel = compile_kernel("int call(void *x, float *y) { *y = 1; return 0; }");
        tool_add(kernel, "k", signature, "--replace");
        const char *code = tool_succeeds("show k --code");
        assert_string_equal(paste_and_run(code, "launch_k(cache, x, y, 2, 4)"), "1 0 0 0");
    }
    tool_add(idle_kernel(), "k", "x: f32[n], out y: f32[n // k + n % k], k: i32", "--replace");
    const char *by_zero = "launch_k(cache, x, y, 0, 4) != TC_ERROR_NO_MATCH";
    assert_string_equal(paste_and_run(tool_succeeds("show k --code"), by_zero), "0 0 0 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(code_launches_a_name_or_exactly_one_variant),
        tool_test(code_covers_the_signature_language),
        tool_test(code_launches_gpu_kernels_and_kernels_without_parameters),
        tool_test(no_name_can_break_out_of_the_code),
        tool_test(the_example_runs),
        tool_test(code_divides_as_the_library_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
