/* What a candidate is given, and what its results are held against. */
#include "tool/support/npy_files.h"
#include "tool/tune/support/project.h"

#define RIGHT_AND_WRONG "'space': [{'FAULT': 'ONE_OFF'}, {'FAULT': 'NONE', 'TO': 0}], "
#define ONLY_RIGHT "{'FAULT':'NONE','TO':0}*"

static void write_floats(const char *name, const float values[4])
{
    copy_file(npy_file("<f4", "(4,)", values, 4 * sizeof *values), project_path(name));
}

/* Tunes k.c for V = 1 and 2, against the same with V = 0. */
static const char *tune_versions(const char *signature, const char *source, const char *members)
{
    write_text(project_path("k.c"), source);
    write_spec(format("'source': 'k.c', 'signature': '%s', 'space': {'V': [1, 2]},"
                      "'reference': {'source': 'k.c', 'config': {'V': 0}}%s",
                      signature, members));
    const char *report = tune("");
    assert_string_equal(filed_configs(), "{'V':1}*");
    return report;
}

static void an_inout_tensor_is_restored_for_every_run(void **state)
{
    (void)state;
    const char *report = tune_versions("inout y: f32[n], alpha: f32",
                                       "int call(float *y, float alpha, int n) {\n"
                                       "    if (y[0] > 1) return -1;\n"
                                       "    while (n--) y[n] += V == 2 ? 0 : alpha;\n"
                                       "    return 0;\n"
                                       "}\n",
                                       ", 'inputs': {'alpha': 10}");
    assert_contains(candidate_fact(report, "V=2", "reason"), "64 of 64 elements of y differ");
}

static void tensors_of_unknown_role_are_all_compared(void **state)
{
    (void)state;
    const char *report = tune_versions("x: i32[n], y: i32[n]",
                                       "int call(int *x, int *y, int n) {\n"
                                       "    while (n--) y[n] += x[n] + 1;\n"
                                       "    x[0] += V == 2;\n"
                                       "    return 0;\n"
                                       "}\n",
                                       ", 'tolerance': {'atol': 5}");
    assert_contains(candidate_fact(report, "V=2", "reason"), "1 of 64 elements of x differ");
}

static void only_a_zeroed_output_may_be_added_to(void **state)
{
    (void)state;
    write_spec("'signature': 'x: f32[n], {ROLE} y: f32[n]',"
               "'space': {'ROLE': ['out', 'zeroed out'], 'FAULT': 'ACCUMULATE'}");
    assert_string_equal(candidate_fact(tune(""), "ROLE=out", "state"), "rejected");
    assert_string_equal(filed_configs(), "{'FAULT':'ACCUMULATE','ROLE':'zeroed out'}*");
}

static void a_workspace_is_as_large_as_needed_and_holds_nothing(void **state)
{
    (void)state;
    const char *report = tune_versions("x: f32[n], out y: f32[n], workspace w: f32[n * ({V} + 1)]",
                                       "int call(float *x, float *y, float *w, int n) {\n"
                                       "    w += n * V;\n"
                                       "    for (int i = 0; i < n; i++) {\n"
                                       "        if (V != 2) w[i] = x[i];\n"
                                       "        y[i] = w[i] + x[i];\n"
                                       "    }\n"
                                       "    return 0;\n"
                                       "}\n",
                                       "");
    assert_contains(candidate_fact(report, "V=2", "reason"), "64 of 64 elements of y are NaN");
}

static void strided_tensors_are_compared_where_their_elements_lie(void **state)
{
    (void)state;
    const char *report = tune_versions("x: f32[n], out y: f32[n] strides [s]",
                                       "int call(float *x, float *y, int n, int s) {\n"
                                       "    while (n--) y[V == 2 ? n : n * s] = x[n];\n"
                                       "    return 0;\n"
                                       "}\n",
                                       ", 'shapes': {'n': 64, 's': 2}");
    assert_contains(candidate_fact(report, "V=2", "reason"), "32 of 64 elements of y are NaN");
}

static void what_lies_between_those_must_stay(void **state)
{
    (void)state;
    static const char *const signatures[] = {"x: f32[n], out y: f32[n] strides [2]",
                                             "x: f32[n], inout y: f32[n] strides [2]"};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const char *report = tune_versions(signatures[i],
                                           "int call(float *x, float *y, int n) {\n"
                                           "    while (n--) y[n * 2] = x[n];\n"
                                           "    if (V == 2) y[1] = 7;\n"
                                           "    return 0;\n"
                                           "}\n",
                                           "");
        assert_contains(candidate_fact(report, "V=2", "reason"), "between the elements of y");
    }
}

static void files_may_give_the_inputs_and_the_outputs(void **state)
{
    (void)state;
    write_floats("x.npy", (float[]){1, 2, 3, 4});
    write_floats("y.npy", (float[]){2, 4, 6, 8});
    write_spec(RIGHT_AND_WRONG "'reference': null,"
                               "'shapes': {'x': 'x.npy', 'expected': {'y': 'y.npy'}}");
    assert_contains(candidate_fact(tune(""), "FAULT=ONE_OFF", "reason"), "[3] is 9, not 8");
    assert_string_equal(filed_configs(), ONLY_RIGHT);

    write_floats("y.npy", (float[]){2, 4, 6, 9});
    tune("");
    assert_string_equal(filed_configs(), "{'FAULT':'ONE_OFF'}*");

    copy_file(npy_file("<f4", "(2,)", (float[]){2, 4}, 8), project_path("y.npy"));
    assert_contains(tune_failing("").err, "holds f32[2], but y is f32[4]");
}

static void a_checker_gets_the_call_as_files(void **state)
{
    (void)state;
    write_floats("x.npy", (float[]){1, 2, 3, 4});
    write_floats("y.npy", (float[]){2, 4, 6, 8});
    write_script("check", "cmp x.npy \"$1/before/x.npy\" && grep '\"n\":4' \"$1/numbers.json\" &&\n"
                          "cmp -s y.npy \"$1/after/y.npy\" && exit\n"
                          "echo \"error: number $(echo >>count; wc -l <count)\"; exit 3");
    write_spec("'space': [{'FAULT': ['ONE_OFF', 'HALF']}, {'FAULT': 'NONE', 'TO': 0}],"
               "'reference': null, 'shapes': {'x': 'x.npy'},"
               "'checker': ['./check', '{directory}']");
    const char *report = tune("");
    assert_contains(candidate_fact(report, "FAULT=ONE_OFF", "reason"), "status 3: error: number 1");
    assert_contains(candidate_fact(report, "FAULT=HALF", "reason"), "status 3: error: number 2");
    assert_string_equal(filed_configs(), ONLY_RIGHT);

    write_script("check", "kill -KILL $$");
    assert_contains(tune_failing("").err, "the checker died of signal 9");
    assert_string_equal(filed_configs(), ONLY_RIGHT);
}

static const char *passing(const char *tolerance)
{
    write_spec(format("'space': {'FAULT': ['NONE', 'ALL_OFF', 'ONE_OFF', 'HALF']},"
                      "'tolerance': {%s}",
                      tolerance));
    const char *report = tune("");
    assert_string_equal(result_fact(report, 0, "FAULT=HALF", "verdict"), "wrong");
    return format("%s %s", result_fact(report, 0, "FAULT=ALL_OFF", "verdict"),
                  result_fact(report, 0, "FAULT=ONE_OFF", "verdict"));
}

/* ALL_OFF is 1% out everywhere, which is at most 0.02. ONE_OFF is out by 1 in one of 64. */
static void the_tolerance_says_how_wrong_is_wrong(void **state)
{
    (void)state;
    assert_string_equal(passing(""), "wrong wrong");
    assert_string_equal(passing("'rtol': 0.009"), "wrong wrong");
    assert_string_equal(passing("'rtol': 0.011"), "passed wrong");
    assert_string_equal(passing("'rtol': 0, 'atol': 0.021"), "passed wrong");
    assert_string_equal(passing("'mismatches': 0.015"), "wrong wrong");
    assert_string_equal(passing("'mismatches': 0.016"), "wrong passed");
    assert_string_equal(passing("'mismatches': 0.5"), "wrong passed");
}

static void a_check_that_zeros_would_pass_is_refused(void **state)
{
    (void)state;
    write_spec("'tolerance': {'atol': 3}");
    assert_contains(tune_failing("").err, "at n=64", "zeros would pass for y");
    write_floats("x.npy", (float[]){0, 0, 0, 4});
    write_spec("'tolerance': {'mismatches': 0.25}, 'shapes': {'x': 'x.npy'}");
    assert_contains(tune_failing("").err, "zeros would pass for y");
}

static const char *fail_with_reference(const char *fault)
{
    write_spec(format("'reference': {'source': 'scale.c', 'config': {'FAULT': '%s'}}", fault));
    return tune_failing("").err;
}

static void a_broken_reference_stops_the_run(void **state)
{
    (void)state;
    assert_contains(fail_with_reference("HALF"), "32 of the expected elements of y are NaN");
    assert_contains(fail_with_reference("CRASH"), "the reference failed: it died of signal 6");
    assert_contains(fail_with_reference("CHANGE_INPUT"), "the reference is wrong: it changes");
    assert_contains(fail_with_reference("UNHEARD_OF"), "did not build", "UNHEARD_OF", ".log");
    tool_add(idle_kernel(), "other", "out y: f16[n]", "");
    write_spec("'reference': 'other'");
    assert_contains(tune_failing("").err, "the reference cannot take this shape");
    tool_fails("ls scale");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(an_inout_tensor_is_restored_for_every_run),
        tune_test(tensors_of_unknown_role_are_all_compared),
        tune_test(only_a_zeroed_output_may_be_added_to),
        tune_test(a_workspace_is_as_large_as_needed_and_holds_nothing),
        tune_test(strided_tensors_are_compared_where_their_elements_lie),
        tune_test(what_lies_between_those_must_stay),
        tune_test(files_may_give_the_inputs_and_the_outputs),
        tune_test(a_checker_gets_the_call_as_files),
        tune_test(the_tolerance_says_how_wrong_is_wrong),
        tune_test(a_check_that_zeros_would_pass_is_refused),
        tune_test(a_broken_reference_stops_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
