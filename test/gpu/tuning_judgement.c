/* On a real GPU, the tuner finds out flawed kernels, and favours no place in the list. */
#include "gpu/tuning/kit.h"

static void assert_rejected(const json_t *report, const char *label, const char *verdict,
                            const char *reason)
{
    const json_t *candidate = row_with(json_object_get(report, "candidates"), "label", label);
    assert_string_equal(text_of(candidate, "state"), "rejected");
    assert_contains(text_of(candidate, "reason"), reason);
    assert_string_equal(text_of(result_at(report, 0, label), "verdict"), verdict);
}

/* The disturbances that we look for would multiply a latency. */
static void assert_similar(const json_t *result, const json_t *undisturbed)
{
    uintmax_t expected = (uintmax_t)number_of(undisturbed, "latency_ns");
    assert_in_range((uintmax_t)number_of(result, "latency_ns"), expected * 4 / 5, expected * 5 / 4);
}

static void a_hang_or_a_fault_costs_one_candidate(void **state)
{
    (void)state;
    start_tuning_test();
    const json_t *alone = tune("specs/sound.json", "");
    const json_t *report = tune("specs/fatal.json", "");

    assert_rejected(report, "FLAW=HANG THREADS=256", "timed out", "over 2 seconds");
    assert_rejected(report, "FLAW=FAULT THREADS=256", "failed", "ILLEGAL_ADDRESS");
    assert_rejected(report, "FLAW=LATE_FAULT THREADS=256", "failed", "ILLEGAL_ADDRESS");
    for (size_t shape = 0; shape < shape_count(report); shape++) {
        assert_similar(result_at(report, shape, "FLAW=NONE THREADS=256"),
                       result_at(alone, shape, "THREADS=256"));
        assert_similar(result_at(report, shape, "FLAW=NONE THREADS=128"),
                       result_at(alone, shape, "THREADS=128"));
    }
}

static void wrong_results_and_stray_writes_are_rejected(void **state)
{
    (void)state;
    start_tuning_test();
    const json_t *report = tune("specs/wrong.json", "");

    assert_rejected(report, "FLAW=ACCUMULATE", "wrong", "1000003 of 1000003 elements of y are NaN");
    assert_rejected(report, "FLAW=HALF", "wrong", "500002 of 1000003 elements of y are NaN");
    assert_rejected(report, "FLAW=OVERRUN", "wrong", "it writes outside y");
    assert_rejected(report, "FLAW=SCRIBBLE", "wrong", "it changes its input x");
    assert_rejected(report, "FLAW=ONE_OFF", "wrong",
                    "1 of 1000003 elements of y differ: [1000002]");
    for (size_t shape = 0; shape < shape_count(report); shape++) {
        assert_true(json_is_true(json_object_get(result_at(report, shape, "FLAW=NONE"), "won")));
    }
}

static void one_wrong_element_is_found_in_16_bits_too(void **state)
{
    (void)state;
    start_tuning_test();
    const char *reason = "1 of 1000003 elements of y differ: [1000002]";
    assert_rejected(tune("specs/wrong_f16.json", ""), "FLAW=ONE_OFF", "wrong", reason);
    assert_rejected(tune("specs/wrong_bf16.json", ""), "FLAW=ONE_OFF", "wrong", reason);
}

static void assert_twins_tie(const char *spec)
{
    const json_t *report = tune(spec, "");
    for (size_t shape = 0; shape < shape_count(report); shape++) {
        const json_t *first = result_at(report, shape, "TWIN=1");
        const json_t *second = result_at(report, shape, "TWIN=2");
        const json_t *loser = json_is_true(json_object_get(first, "won")) ? second : first;
        if (!json_is_true(json_object_get(loser, "tied"))) {
            fail_test("%s: %.0f ns and %.0f ns are no tie", spec, number_of(first, "latency_ns"),
                      number_of(second, "latency_ns"));
        }
    }
}

static void a_kernel_ties_with_itself_in_either_order(void **state)
{
    (void)state;
    start_tuning_test();
    assert_twins_tie("specs/twins.json");
    assert_twins_tie("specs/twins_reversed.json");
}

static void time_on_the_host_is_not_counted(void **state)
{
    (void)state;
    start_tuning_test();
    const json_t *report = tune("specs/dawdle.json", "");
    assert_similar(result_at(report, 0, "MICROSECONDS=500 WAITS=0"),
                   result_at(report, 0, "reference"));
    assert_string_equal(text_of(result_at(report, 0, "MICROSECONDS=0 WAITS=1"), "verdict"),
                        "passed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_results_and_stray_writes_are_rejected),
        cmocka_unit_test(one_wrong_element_is_found_in_16_bits_too),
        cmocka_unit_test(a_kernel_ties_with_itself_in_either_order),
        cmocka_unit_test(time_on_the_host_is_not_counted),
        cmocka_unit_test(a_hang_or_a_fault_costs_one_candidate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
