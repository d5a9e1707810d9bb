/* tune with real compilers: TileLang for the CPU, and nvcc, whose kernels are only built. */
#include <stdlib.h>

#include "tool/tune/support/project.h"

#define CUDA_KERNEL                                                                                \
    "#include <factor.h>\n"                                                                        \
    "extern \"C\" __global__ void scale(const float *x, float *y, int n) {\n"                      \
    "    int i = blockIdx.x * BLOCK + threadIdx.x;\n"                                              \
    "    if (i < n) y[i] = FACTOR * x[i];\n"                                                       \
    "}\n"                                                                                          \
    "extern \"C\" int call(const float *x, float *y, int n, cudaStream_t stream) {\n"              \
    "    scale<<<(n + BLOCK - 1) / BLOCK, BLOCK, 0, stream>>>(x, y, n);\n"                         \
    "    return cudaGetLastError();\n"                                                             \
    "}\n"

/* A shell would make each of these paths into one where nothing is. */
#define CUDA_SPEC                                                                                  \
    "'source': 'k $(echo a).cu', 'include': ['in `echo b`'], 'target': 'sm_90a',"                  \
    "'space': {'BLOCK': 128, 'NOTE': '$(echo c); `'}"

enum { KIB = 1024 };

static void a_tilelang_script_is_tuned_on_the_cpu(void **state)
{
    (void)state;
    const char *python = getenv("TILELANG_PYTHON");
    const char *packages = getenv("TILELANG_PACKAGES");
    if (!python || !packages) {
        skip_because("TILELANG_PYTHON and TILELANG_PACKAGES are not set; use make test-producers");
    }
    unsetenv("LD_LIBRARY_PATH"); /* torch would take the fake driver for a real one */
    setenv("PYTHONPATH", packages, 1);
    copy_file("test/readers/producers/tuned_scale.py", project_path("scale.py"));
    write_spec(
        format("'source': null, 'signature': null, 'refine': 'out y',"
               "'command': ['%s', 'scale.py', '{config}'], 'shapes': {'n': [1024, 4096]},"
               "'space': [{'FACTOR': 2, 'PASSES': [0, 1000, 1]}, {'FACTOR': 3, 'PASSES': 1}]",
               python));
    const char *report = tune("");
    assert_string_equal(candidate_fact(report, "FACTOR=2 PASSES=0", "reason"),
                        "ValueError: there must be a pass");
    assert_string_equal(candidate_fact(report, "FACTOR=2 PASSES=1000", "state"), "built");
    assert_string_equal(candidate_fact(report, "FACTOR=3 PASSES=1", "state"), "rejected");
    assert_string_equal(filed_configs(), "{'FACTOR':2,'PASSES':1}*");
    assert_string_equal(chosen_config(100), "{'FACTOR':2,'PASSES':1}");
    assert_string_equal(rebuilt(tune("")), "");
}

/* Returns the facts of the one kernel that is built. */
static const char *build_with_nvcc(const char *members)
{
    if (run_shell("command -v \"${NVCC:-nvcc}\"").status != 0) {
        skip_because("there is no nvcc");
    }
    write_text(project_path("k $(echo a).cu"), CUDA_KERNEL);
    write_text(project_path("in `echo b`/factor.h"), "#define FACTOR 2\n");
    write_spec(members);
    move_project("it's \"$(echo d)\" é");
    const char *id = json_at(tune("--only build"), "candidates.0.id");
    const char *kernels = format("%s/.tuning/kernels", current_cache());
    return json_at(tool_succeeds("show @%s --cache '%s' --json", id, kernels), "0");
}

static void a_source_with_a_launch_becomes_a_cubin(void **state)
{
    (void)state;
    const char *entry =
        build_with_nvcc(CUDA_SPEC ", 'launch': 'scale<<<ceildiv(n, {BLOCK}), {BLOCK}>>>(x, y, n)'");
    assert_string_equal(json_at(entry, "abi"), "cubin");
    assert_string_equal(json_at(entry, "target"), "sm_90a");
    assert_in_range(file_size(json_at(entry, "binary")), 1, 16 * KIB);

    assert_string_equal(rebuilt(tune("--only build")), "");
    write_text(project_path("in `echo b`/factor.h"), "#define FACTOR 3\n");
    assert_string_not_equal(json_at(tune("--only build"), "candidates.0.id"), json_at(entry, "id"));
}

static void one_without_becomes_a_small_library_on_the_shared_runtime(void **state)
{
    (void)state;
    const char *entry = build_with_nvcc(CUDA_SPEC);
    const char *library = json_at(entry, "binary");
    assert_string_equal(json_at(entry, "abi"), "call");
    assert_string_equal(json_at(entry, "target"), "sm_90a");
    assert_in_range(file_size(library), 1, 64 * KIB);
    assert_contains(shell_output(format("readelf -d '%s'", library)), "libcudart.so");
    assert_string_equal(shell_output(format("nm -D --defined-only -j '%s'", library)), "call\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(a_tilelang_script_is_tuned_on_the_cpu),
        tune_test(a_source_with_a_launch_becomes_a_cubin),
        tune_test(one_without_becomes_a_small_library_on_the_shared_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
