/* Where candidates come from, and what is built of them. */
#include <dlfcn.h>

#include "tool/tune/support/project.h"

#define BY_SCRIPT "'source': null, 'command': ['./build', '{output}', '{ID}'], "
#define COMPILE "exec ${CC:-cc} -shared -fPIC -DID=$2 scale.c -o \"$1\""

static const char *log_of(const char *report, const char *label)
{
    return read_file(candidate_fact(report, label, "log"), NULL);
}

static void the_smallest_spec_is_enough(void **state)
{
    (void)state;
    write_text(project_path("spec.json"),
               "{ \"name\": \"scale\", \"signature\": \"x: f32[n], out y: f32[n]\",\n"
               "  \"source\": \"scale.c\", \"reference\": \"scale_ref\",\n"
               "  \"space\": { \"UNROLL\": [1, 4] }, \"shapes\": [{ \"n\": 4096 }],\n"
               "  \"timeout\": 30 }\n");
    write_text(project_path("scale.c"), "#include <unistd.h>\n"
                                        "int call(const float *x, float *y, int n) {\n"
                                        "    if (UNROLL == 1) usleep(2000);\n"
                                        "    for (int i = 0; i < n; i++) y[i] = 2 * x[i];\n"
                                        "    return 0;\n"
                                        "}\n");
    struct outcome outcome = tool_outcome("tune '%s'", project_path("spec.json"));
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.err, "");
    assert_contains(outcome.out, "n=4096\nRANK", "UNROLL=1\n", "reference\n", "2 built",
                    "1 shape measured", "holds 1 variant, as of revision 1", "default is UNROLL=4");
    assert_string_equal(filed_configs(), "{'UNROLL':4}*");
}

static void a_space_is_a_union_of_constrained_grids(void **state)
{
    (void)state;
    write_spec("'source': null, 'command': ['echo', '{A}-{B}', '{{{C}}}', '{config}', '{target}'],"
               "'space': [{'A': [1, 2, 3], 'B': [true, false], 'C': 0.1},"
               "          {'A': [1, 9], 'B': true, 'C': [0.1, '{A}']}],"
               "'constraints': ['A * 2 + B < 6'], 'target': 'sm_80'");
    const char *report = tune_failing("--only build").out;
    assert_string_equal(rebuilt(report),
                        "A=1 B=1 C=0.1;A=1 B=0 C=0.1;A=2 B=1 C=0.1;A=2 B=0 C=0.1;A=1 B=1 C={A};");
    assert_contains(log_of(report, "A=2 B=0 C=0.1"), "\n2-0 {0.1} ");
    assert_contains(log_of(report, "A=1 B=1 C={A}"),
                    "\n1-1 {{A}} {\"A\":1,\"B\":true,\"C\":\"{A}\"} sm_80\n");
    assert_contains(candidate_fact(report, "A=1 B=1 C={A}", "reason"), "compiled 0 kernels");
}

static void each_config_may_have_limits_and_flags_of_its_own(void **state)
{
    (void)state;
    write_spec("'signature': '" SCALE_SIGNATURE " where n % {STEP} == 0', 'flags': ['-DTO={END}'],"
               "'space': [{'STEP': 1, 'END': 0}, {'STEP': 16, 'END': 999}],"
               "'shapes': {'n': [64, 65]}");
    const char *report = tune("");
    assert_string_equal(winner_at(report, 0), "STEP=16 END=999");
    assert_string_equal(winner_at(report, 1), "STEP=1 END=0");
    assert_string_equal(result_fact(report, 1, "STEP=16 END=999", "verdict"), "unfit");
    assert_string_equal(filed_configs(), "{'END':0,'STEP':1}* {'END':999,'STEP':16}");
}

static void a_command_may_write_the_kernel(void **state)
{
    (void)state;
    write_script("build", "exec ${CC:-cc} -shared -fPIC -DTO=$2 scale.c -o \"$1\"");
    write_spec(BY_SCRIPT "'space': {'ID': [0, 99]}");
    assert_string_equal(winner_at(tune(""), 0), "ID=99");
    assert_string_equal(filed_configs(), "{'ID':99}*");
}

static void candidates_may_come_from_a_cache(void **state)
{
    (void)state;
    const char *source = read_file(project_path("scale.c"), NULL);
    const char *other = project_path("other");
    const char *signature = "x: f32[n], y: f32[n]";
    const char *slow = publish(other, "a", compile_kernel_with(source, "-DTO=0"), signature);
    const char *fast = publish(other, "a", compile_kernel(source), signature);
    const char *wrong = publish(other, "b", scale_kernel(3), signature);
    write_spec(format("'source': null, 'signature': null, 'from': 'other', 'refine': 'out y',"
                      "'entries': ['@%s', '@%s', 'b', '@%s']",
                      slow, fast, fast));
    const char *report = tune("");
    assert_string_equal(json_at(report, "candidates.0.state"), "built");
    assert_string_equal(json_at(report, "candidates.1.state"), "filed");
    assert_string_equal(json_at(report, "candidates.2.state"), "rejected");
    assert_contains(json_at(report, "candidates.2.label"), format("%.8s", wrong));
    assert_string_equal(json_at(tool_succeeds("ls scale --json"), "0.signature"), SCALE_SIGNATURE);
    assert_string_equal(filed_configs(), "none*");
}

/* Each build waits for the other to begin, so they end only if they run side by side. */
static void builds_run_in_parallel(void **state)
{
    (void)state;
    write_script("build", "touch began$2\n"
                          "until [ -e began1 ] && [ -e began2 ]; do sleep 0.01; done\n" COMPILE);
    write_spec(BY_SCRIPT "'space': {'ID': [1, 2]}, 'build_timeout': 60");
    const char *report = tune("--only build --jobs 2");
    assert_string_equal(candidate_fact(report, "ID=1", "state"), "built");
    assert_string_equal(candidate_fact(report, "ID=2", "state"), "built");
}

static void no_more_builds_run_at_once_than_asked(void **state)
{
    (void)state;
    write_script("build", "mkdir busy || exit; sleep 0.05; rmdir busy\n" COMPILE);
    write_spec(BY_SCRIPT "'space': {'ID': [1, 2]}");
    assert_lacks(tune("--only build --jobs 1"), "build failed");
}

static void a_build_that_takes_too_long_is_tried_again_with_more_time(void **state)
{
    (void)state;
    write_script("build", "[ -e hurry ] || sleep 600\n" COMPILE);
    write_spec(BY_SCRIPT "'space': {'ID': 1}, 'build_timeout': 0.05");
    struct outcome outcome = tune_failing("");
    assert_contains(outcome.err, "no candidate could be built");
    assert_string_equal(candidate_fact(outcome.out, "ID=1", "reason"), "it took over 0.05 seconds");
    assert_string_equal(rebuilt(tune_failing("").out), "");

    write_text(project_path("hurry"), "");
    write_spec(BY_SCRIPT "'space': {'ID': 1}, 'build_timeout': 60");
    assert_string_equal(rebuilt(tune("")), "ID=1;");
}

static void a_failed_build_has_a_reason_and_a_log(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#warning first a warning\n"
                                    "#if KIND == 1\n"
                                    "#error too wide\n"
                                    "#elif KIND == 2\n"
                                    "int absent(void);\n"
                                    "int call(void) { return absent(); }\n"
                                    "#elif KIND == 3\n"
                                    "int misnamed;\n"
                                    "#else\n"
                                    "#include \"scale.c\"\n"
                                    "#endif\n");
    write_spec("'source': 'k.c', 'space': {'KIND': [1, 2, 3, 4]}");
    const char *report = tune("");
    assert_string_equal(candidate_fact(report, "KIND=1", "state"), "build failed");
    assert_contains(candidate_fact(report, "KIND=1", "reason"), "k.c:3:", "too wide");
    assert_contains(log_of(report, "KIND=1"), "-shared", "first a warning", "too wide");
    assert_contains(candidate_fact(report, "KIND=2", "reason"), "undefined", "absent");
    assert_contains(candidate_fact(report, "KIND=3", "reason"), "call");
    assert_string_equal(filed_configs(), "{'KIND':4}*");
    assert_contains(tool_succeeds("tune '%s'", project_path("spec.json")),
                    "KIND=1: build failed: k.c:3", candidate_fact(report, "KIND=1", "log"),
                    "1 up to date, 3 failed", "--retry");
}

static void a_failed_command_gives_its_last_words(void **state)
{
    (void)state;
    write_script("build", "[ $2 = 1 ] && printf 'Traceback\\nValueError: no\\n\\n'\n"
                          "[ $2 = 2 ] && kill -KILL $$\n"
                          "exit 1");
    write_spec(BY_SCRIPT "'space': {'ID': [1, 2, 3]}");
    const char *report = tune_failing("").out;
    assert_string_equal(candidate_fact(report, "ID=1", "reason"), "ValueError: no");
    assert_contains(candidate_fact(report, "ID=2", "reason"), "died of signal 9");
    assert_string_equal(candidate_fact(report, "ID=3", "reason"), "it printed nothing");
    assert_string_equal(rebuilt(tune_failing("").out), "ID=2;");
    assert_string_equal(rebuilt(tune_failing("--retry").out), "ID=1;ID=2;ID=3;");
}

static void a_library_exports_only_its_entry_points(void **state)
{
    (void)state;
    write_spec("");
    tune("");
    void *library = dlopen(stored_binary(current_cache(), "scale"), RTLD_NOW);
    assert_non_null(library);
    assert_non_null(dlsym(library, "call"));
    assert_non_null(dlsym(library, "get_last_error"));
    assert_null(dlsym(library, "note_run"));
    dlclose(library);
}

static void a_source_may_be_cpp_and_use_libm(void **state)
{
    (void)state;
    write_text(project_path("k.cpp"), "#include <math.h>\n"
                                      "extern \"C\" int call(float *x, float *y, int n) {\n"
                                      "    while (n--) y[n] = logf(expf(2 * x[n]));\n"
                                      "    return 0;\n"
                                      "}\n");
    write_spec("'source': 'k.cpp'");
    assert_string_equal(winner_at(tune(""), 0), "no options");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(the_smallest_spec_is_enough),
        tune_test(a_space_is_a_union_of_constrained_grids),
        tune_test(each_config_may_have_limits_and_flags_of_its_own),
        tune_test(a_command_may_write_the_kernel),
        tune_test(candidates_may_come_from_a_cache),
        tune_test(builds_run_in_parallel),
        tune_test(no_more_builds_run_at_once_than_asked),
        tune_test(a_build_that_takes_too_long_is_tried_again_with_more_time),
        tune_test(a_failed_build_has_a_reason_and_a_log),
        tune_test(a_failed_command_gives_its_last_words),
        tune_test(a_library_exports_only_its_entry_points),
        tune_test(a_source_may_be_cpp_and_use_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
