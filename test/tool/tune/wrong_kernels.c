/* Each way in which a candidate can be wrong costs only that candidate. */
#include "tool/tune/support/project.h"

/* The only sound candidate is the slowest. */
#define SOUND "{'FAULT': 'NONE', 'TO': 0}"
#define SOUND_LABEL "FAULT=NONE TO=0"
#define ONLY_SOUND "{'FAULT':'NONE','TO':0}*"

static void assert_rejected(const char *report, const char *fault, const char *outcome,
                            const char *reason)
{
    const char *label = format("FAULT=%s", fault);
    assert_string_equal(result_fact(report, 0, label, "verdict"), outcome);
    assert_string_equal(candidate_fact(report, label, "state"), "rejected");
    assert_contains(candidate_fact(report, label, "reason"), "at n=64, ", reason);
}

static void assert_only_sound_is_filed(const char *report)
{
    assert_string_equal(winner_at(report, 0), SOUND_LABEL);
    assert_string_equal(result_fact(report, 0, SOUND_LABEL, "runs"), "5");
    assert_string_equal(filed_configs(), ONLY_SOUND);
}

static void wrong_results_are_rejected(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': ['HALF', 'ACCUMULATE', 'ONE_OFF', 'CHANGE_INPUT',"
               "                     'WRITE_BEFORE', 'WRITE_AFTER']}, " SOUND "]");
    const char *report = tune("");
    assert_rejected(report, "HALF", "wrong", "32 of 64 elements of y are NaN");
    assert_rejected(report, "ACCUMULATE", "wrong", "64 of 64 elements of y are NaN");
    assert_rejected(report, "ONE_OFF", "wrong", "1 of 64 elements of y differ: [3] is");
    assert_rejected(report, "CHANGE_INPUT", "wrong", "it changes its input x");
    assert_rejected(report, "WRITE_BEFORE", "wrong", "it writes outside y");
    assert_rejected(report, "WRITE_AFTER", "wrong", "it writes outside y");
    assert_only_sound_is_filed(report);
}

static void those_that_end_the_worker_are_rejected(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': 'CRASH'}, " SOUND ","
               "          {'FAULT': ['EXIT', 'ERROR', 'CRASH_LATER']}]");
    const char *report = tune("");
    assert_rejected(report, "CRASH", "failed", "died of signal 6");
    assert_rejected(report, "EXIT", "failed", "exited with status 0");
    assert_rejected(report, "ERROR", "failed", "n=64, call() returned -1: no ");
    assert_rejected(report, "CRASH_LATER", "failed", "died of signal 6");
    assert_only_sound_is_filed(report);
}

static void one_that_hangs_is_waited_for_only_once(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': 'HANG'}, {'FAULT': 'NONE', 'TO': 0, 'ID': 1}],"
               "'shapes': {'n': [64, 128]}, 'timeout': 1");
    watch_runs();
    const char *report = tune("");
    assert_rejected(report, "HANG", "timed out", "it ran for over 1 seconds");
    assert_string_equal(winner_at(report, 0), SOUND_LABEL " ID=1");
    assert_string_equal(winner_at(report, 1), SOUND_LABEL " ID=1");
    assert_int_equal(count_runs("ID=0 n=64"), 1);
    assert_int_equal(count_runs("ID=0 n=128"), 0);
}

static void one_that_is_right_only_at_first_is_rejected(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': 'WRONG_LATER'}, " SOUND "]");
    const char *report = tune("");
    assert_rejected(report, "WRONG_LATER", "wrong", "on a later run, 1 of 64");
    assert_only_sound_is_filed(report);
}

static void nor_does_it_become_the_default_by_losing(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': 'WRONG_LATER', 'TO': 0}, {'FAULT': 'NONE'}],"
               "'default': {'TO': 0}");
    tune("");
    assert_string_equal(filed_configs(), "{'FAULT':'NONE'}*");
}

static void one_that_is_wrong_at_one_shape_wins_at_none(void **state)
{
    (void)state;
    write_spec("'space': [{'FAULT': 'ONE_OFF', 'FAULTY_AT': 128}, " SOUND "],"
               "'shapes': {'n': [64, 128, 256]}");
    const char *report = tune("");
    const char *label = "FAULT=ONE_OFF FAULTY_AT=128";
    assert_string_equal(result_fact(report, 0, label, "verdict"), "rejected");
    assert_string_equal(result_fact(report, 1, label, "verdict"), "wrong");
    assert_string_equal(result_fact(report, 2, label, "verdict"), "rejected");
    assert_only_sound_is_filed(report);
    assert_string_equal(json_at(tune(""), "shapes"), json_at(report, "shapes"));
}

static void if_none_passes_the_name_stays_as_it_was(void **state)
{
    (void)state;
    tool_add(scale_kernel(2), "scale", SCALE_SIGNATURE, "");
    write_spec("'space': {'FAULT': 'HALF'}");
    assert_contains(tune_failing("").err, "no candidate passed at 1 of the 1",
                    "nothing was stored");
    assert_string_equal(filed_configs(), "none");
}

static void what_a_kernel_prints_stays_out_of_the_report(void **state)
{
    (void)state;
    write_spec("'space': {'FAULT': 'CHATTER'}");
    struct outcome outcome = tool_outcome("tune '%s' --json", project_path("spec.json"));
    assert_string_equal(winner_at(outcome.out, 0), "FAULT=CHATTER");
    assert_contains(outcome.err, "chatter");
}

static void the_fake_gpu_is_tuned_in_the_same_way(void **state)
{
    (void)state;
    tool_add(scale_kernel(2), "scale_ref", SCALE_SIGNATURE, "--target sm_90 --replace");
    write_spec(
        "'target': 'sm_90', 'space': [{'FAULT': ['GPU_FAULT', 'HALF', 'WRITE_AFTER']}, " SOUND
        "], 'flags': ['-ldl']");
    const char *report = tune("--device 1");
    assert_rejected(report, "GPU_FAULT", "failed", "failed on the GPU");
    assert_rejected(report, "HALF", "wrong", "32 of 64 elements of y are NaN");
    assert_rejected(report, "WRITE_AFTER", "wrong", "it writes outside y");
    assert_only_sound_is_filed(report);

    const char *measurement = json_at(tool_succeeds("show scale --json"), "0.measurements.0");
    assert_string_equal(json_at(measurement, "gpu_model"), "Fake GPU");
    assert_string_equal(json_at(measurement, "target"), "sm_90");
    assert_contains(json_at(measurement, "details.driver"), "CUDA 12.8");
    assert_string_equal(json_at(measurement, "details.method.timer"), "events");
    assert_string_equal(json_at(measurement, "details.method.l2"), "cold");
    assert_contains(tune_failing("--device 2").err, "device 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(wrong_results_are_rejected),
        tune_test(those_that_end_the_worker_are_rejected),
        tune_test(one_that_hangs_is_waited_for_only_once),
        tune_test(one_that_is_right_only_at_first_is_rejected),
        tune_test(nor_does_it_become_the_default_by_losing),
        tune_test(one_that_is_wrong_at_one_shape_wins_at_none),
        tune_test(if_none_passes_the_name_stays_as_it_was),
        tune_test(what_a_kernel_prints_stays_out_of_the_report),
        tune_test(the_fake_gpu_is_tuned_in_the_same_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
