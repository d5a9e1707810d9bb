/* bench: timing what a cache already holds. */
#include "tool/tune/support/project.h"

static const char *add_variant(const char *flags)
{
    const char *library = compile_kernel_with(read_file(project_path("scale.c"), NULL), flags);
    return tool_add(library, "scale", SCALE_SIGNATURE, "--append");
}

static const char *chosen_id(int n)
{
    return json_at(tool_succeeds("run scale n=%d --json", n), "id");
}

static const char *fastest_id(const char *report, int shape)
{
    return result_fact(report, shape, winner_at(report, shape), "id");
}

static void every_variant_and_dispatch_is_timed_and_nothing_is_written(void **state)
{
    (void)state;
    const char *small = add_variant("-DTO=200");
    const char *large = add_variant("-DFROM=201");
    const char *before = snapshot_tree(current_cache());
    const char *report = tool_succeeds("bench scale n=16,512 --repetitions 7 --json");
    assert_string_equal(fastest_id(report, 0), small);
    assert_string_equal(fastest_id(report, 1), large);
    assert_string_equal(result_fact(report, 1, "tc_dispatch", "runs"), "7");
    assert_contains(tool_succeeds("bench scale n=16,512 --repetitions 3 --reference scale_ref"),
                    "n=16\nRANK", "tc_dispatch", "scale_ref", "SPEED-UP", "geometric mean");
    assert_string_equal(snapshot_tree(current_cache()), before);
}

static void saved_timings_steer_the_choice(void **state)
{
    (void)state;
    const char *small = add_variant("-DTO=200");
    const char *large = add_variant("-DFROM=201");
    assert_string_equal(chosen_id(16), chosen_id(512));
    assert_contains(tool_succeeds("bench scale n=16,512 --repetitions 5 --save"), "revision 3");
    assert_string_equal(chosen_id(16), small);
    assert_string_equal(chosen_id(512), large);
}

static void a_wrong_variant_is_a_finding_and_nothing_is_saved(void **state)
{
    (void)state;
    add_variant("-DFAULT=ALL_OFF -DFAULTY_AT=512");
    const char *command = "bench scale n=16,512 --repetitions 3 --reference scale_ref";
    const char *before = snapshot_tree(current_cache());
    assert_contains(tool_fails("%s --save", command), "at n=512", "elements of y differ",
                    "nothing was saved");
    assert_string_equal(snapshot_tree(current_cache()), before);
    tool_succeeds("%s --tolerance 0.02", command);
}

static void a_crash_is_told_from_a_hang(void **state)
{
    (void)state;
    add_variant("-DFAULT=CRASH");
    const char *error = tool_fails("bench scale n=16");
    assert_contains(error, "at n=16: it died of signal 6");
}

static void what_cannot_work_is_refused_before_anything_runs(void **state)
{
    (void)state;
    const char *id = add_variant("");
    watch_runs();
    assert_contains(tool_fails("bench absent n=4"), "absent");
    assert_contains(tool_fails("bench scale"), "give their values: n");
    assert_contains(tool_fails("bench scale n=4 --reference absent"), "absent");
    assert_contains(tool_fails("bench scale n=4 --plot /absent/plot.svg"), "/absent");
    assert_contains(tool_fails("bench @%s n=4 --save", id), "--save needs a name");
    assert_contains(
        tool_fails("bench scale n=4 --save --cache '%s:%s'", scratch_directory(), current_cache()),
        "in the first layer");
    assert_contains(tool_is_misused("bench scale n=4 --tolerance 1"), "below 1");
    assert_int_equal(count_runs(""), 0);
}

static void saving_does_not_make_the_tuner_disown_its_entries(void **state)
{
    (void)state;
    const char *space = "'space': [{'TO': 200}, {'FROM': 201}]";
    write_spec(format("%s, 'shapes': {'n': 16}", space));
    tune("");
    tool_succeeds("bench scale n=16 --repetitions 5 --save");
    write_spec(format("%s, 'shapes': {'n': 512}", space));
    tune("");
    assert_string_equal(filed_configs(), "{'FROM':201}* {'TO':200}");
}

/* A worker's socket would take the place of a stream, and the worker redirects its streams. */
static void closed_streams_disturb_no_measuring(void **state)
{
    (void)state;
    add_variant("");
    tool_fails("bench scale n=16 --repetitions 3 --timeout 5 --save <&- >&-");
    assert_contains(json_at(tool_succeeds("show scale --json"), "0.measurements"), "latency_ns");
}

static void a_refusal_names_the_option_that_lifts_it(void **state)
{
    (void)state;
    add_variant("");
    shell_output(format("chmod o+w '%s'", stored_binary(current_cache(), "scale")));
    assert_contains(tool_fails("bench scale n=16"), "give --trust-world-writable");
    tool_succeeds("bench scale n=16 --repetitions 3 --trust-world-writable");
}

static void variants_that_disagree_are_not_saved_even_with_no_reference(void **state)
{
    (void)state;
    add_variant("");
    add_variant("-DFAULT=ALL_OFF -DFAULTY_AT=512");
    const char *before = snapshot_tree(current_cache());
    assert_contains(tool_fails("bench scale n=16,512 --repetitions 3 --save"),
                    "at n=512: against @", "elements of y differ", "nothing was saved");
    assert_string_equal(snapshot_tree(current_cache()), before);
    tool_succeeds("bench scale n=16,512 --repetitions 3");
    tool_succeeds("bench scale n=16,512 --repetitions 3 --save --tolerance 0.02");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(every_variant_and_dispatch_is_timed_and_nothing_is_written),
        tune_test(saved_timings_steer_the_choice),
        tune_test(a_wrong_variant_is_a_finding_and_nothing_is_saved),
        tune_test(a_crash_is_told_from_a_hang),
        tune_test(what_cannot_work_is_refused_before_anything_runs),
        tune_test(saving_does_not_make_the_tuner_disown_its_entries),
        tune_test(closed_streams_disturb_no_measuring),
        tune_test(a_refusal_names_the_option_that_lifts_it),
        tune_test(variants_that_disagree_are_not_saved_even_with_no_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
