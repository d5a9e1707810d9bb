/* What a name holds after tuning, and after tuning again. */
#include <stdlib.h>

#include "tool/tune/support/project.h"

/* The first is fastest up to n = 200, and the second from there. */
#define SMALL_AND_LARGE "'space': [{'ID': 1, 'TO': 200}, {'ID': 2, 'FROM': 201}], "
#define SMALL "{'ID':1,'TO':200}"
#define LARGE "{'FROM':201,'ID':2}"

static void dispatch(tc_cache *cache, int n)
{
    int64_t shape[] = {n};
    float *input = scratch_memory((size_t)n * sizeof(float));
    float *output = scratch_memory((size_t)n * sizeof(float));
    input[n - 1] = 21;
    tc_tensor x = {input, {TC_DEVICE_HOST, 0}, 1, TC_F32, .shape = shape};
    tc_tensor y = {output, {TC_DEVICE_HOST, 0}, 1, TC_F32, .shape = shape};
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_tensor(&y)};
    assert_ok(tc_dispatch(cache, "scale", args, COUNT_OF(args), NULL));
    assert_float_equal(output[n - 1], 42, 0);
}

static void dispatch_runs_the_winner_of_the_nearest_shape(void **state)
{
    (void)state;
    write_spec(SMALL_AND_LARGE "'shapes': {'n': [16, 128, 512]}");
    tune("");
    assert_string_equal(filed_configs(), LARGE " " SMALL "*");

    watch_runs();
    tc_cache *cache = open_cache(current_cache());
    static const int sizes[] = {16, 128, 512, 20, 4000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        dispatch(cache, sizes[i]);
    }
    tc_close_cache(cache);
    assert_string_equal(read_file(getenv("RUNS"), NULL),
                        "ID=1 n=16;\nID=1 n=128;\nID=2 n=512;\nID=1 n=20;\nID=2 n=4000;\n");
}

static void a_measurement_says_how_it_was_made(void **state)
{
    (void)state;
    write_spec("'space': {'ID': 1}, 'seed': 9, 'warmup': 2");
    const char *report = tune("");
    const char *entry = json_at(tool_succeeds("show scale --json"), "0");
    assert_string_equal(json_at(entry, "config"), "{\"ID\":1}");
    assert_string_equal(json_at(entry, "has_source"), "true");
    const char *measurement = json_at(entry, "measurements.0");
    assert_string_equal(json_at(measurement, "point"), "[64,64]");
    assert_string_equal(json_at(measurement, "latency_ns"), json_at(report, "shapes.0.latency_ns"));
    const char *details = json_at(measurement, "details");
    assert_string_equal(json_at(details, "reference_latency_ns"),
                        result_fact(report, 0, "reference", "latency_ns"));
    assert_string_equal(json_at(details, "spread"), result_fact(report, 0, "ID=1", "spread"));
    assert_string_equal(json_at(details, "cpu_model"), json_at(report, "cpu_model"));
    assert_string_equal(json_at(details, "runs"), "5");
    assert_contains(json_at(details, "method"), "\"search\":\"race\"", "\"seed\":9", "\"warmup\":2",
                    "\"timer\":\"clock\"");
}

static void the_default_that_is_asked_for_is_filed_though_it_loses(void **state)
{
    (void)state;
    write_spec("'space': {'TO': [0, 1, 99]}, 'default': {'TO': 1}");
    tune("");
    assert_string_equal(filed_configs(), "{'TO':1}* {'TO':99}");
    assert_string_equal(chosen_config(64), "{'TO':99}");
}

static void new_shapes_keep_the_old_winners(void **state)
{
    (void)state;
    write_spec(SMALL_AND_LARGE "'shapes': {'n': 16}");
    tune("");
    assert_string_equal(filed_configs(), SMALL "*");
    remove_tree(format("%s/.tuning", current_cache()));
    write_spec(SMALL_AND_LARGE "'shapes': {'n': 512}");
    tune("");
    assert_string_equal(chosen_config(16), SMALL);
    assert_string_equal(chosen_config(512), LARGE);
}

static void a_fix_that_adds_a_constraint_and_drops_a_config_leaves_nothing_old(void **state)
{
    (void)state;
    write_spec(SMALL_AND_LARGE "'shapes': {'n': [16, 128, 512]}");
    tune("");
    const char *lower = scratch_path("lower");
    copy_tree(current_cache(), lower);

    write_spec("'space': {'ID': 1, 'TO': 200}, 'shapes': {'n': 16},"
               "'signature': '" SCALE_SIGNATURE " where n % 16 == 0'");
    tune("");
    assert_string_equal(filed_configs(), SMALL "*");
    assert_string_equal(chosen_config(512), SMALL);
    assert_string_equal(chosen_config(17), "no match");
    tool_succeeds("rollback scale");
    assert_string_equal(filed_configs(), LARGE " " SMALL "*");

    const char *upper = scratch_directory();
    const char *before = snapshot_tree(lower);
    setenv("TILECACHE_DIR", format("%s:%s", upper, lower), 1);
    tune("");
    assert_string_equal(chosen_config(512), SMALL);
    assert_string_equal(chosen_config(17), "no match");
    assert_string_equal(snapshot_tree(lower), before);
}

static void a_config_that_is_dropped_goes_though_its_source_stays(void **state)
{
    (void)state;
    write_spec(SMALL_AND_LARGE "'shapes': {'n': [16, 512]}");
    tune("");
    write_spec(SMALL_AND_LARGE "'shapes': {'n': 16}, 'constraints': ['ID < 2']");
    tune("");
    assert_string_equal(filed_configs(), SMALL "*");
}

/* The winner at 512 is not measured there again, so only the fix can remove it. */
static void assert_fix_removes_old_winner(const char *members, const char *fixed,
                                          const char *options)
{
    write_spec(format(SMALL_AND_LARGE "%s, 'shapes': {'n': 512}", members));
    tune("");
    assert_string_equal(filed_configs(), LARGE "*");
    replace_in_file(fixed, "luck", "joy");
    write_spec(format(SMALL_AND_LARGE "%s, 'shapes': {'n': 16}", members));
    tune(options);
    assert_string_equal(filed_configs(), SMALL "*");
}

static void a_fix_in_the_source_leaves_nothing_old(void **state)
{
    (void)state;
    assert_fix_removes_old_winner("'source': 'scale.c'", project_path("scale.c"), "");
}

static void nor_does_one_in_a_header_with_first_valid(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#include \"scale.c\"\n");
    assert_fix_removes_old_winner("'source': 'k.c'", project_path("scale.c"),
                                  "--search first --jobs 1");
}

static void nor_does_one_in_a_header_far_away(void **state)
{
    (void)state;
    const char *header = scratch_path("far.h");
    copy_file(project_path("scale.c"), header);
    write_text(project_path("k.c"), format("#include \"%s\"\n", header));
    assert_fix_removes_old_winner("'source': 'k.c'", header, "");
}

static void what_was_added_by_hand_is_replaced_whatever_it_takes(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "scale", "a: f16[m], out b: f16[m], c: i32", "");
    write_spec("'space': {'ID': 1}");
    tune("");
    assert_string_equal(filed_configs(), "{'ID':1}*");
}

static void another_target_keeps_its_winners(void **state)
{
    (void)state;
    /* The soname stands in for device code, which differs by target. */
    const char *members =
        "'reference': {'source': 'scale.c'}, 'flags': ['-Wl,-soname,{target}'], " SMALL_AND_LARGE;
    write_spec(format("%s 'shapes': {'n': 16}", members));
    tune("--target sm_90");
    write_spec(format("%s 'shapes': {'n': 512}", members));
    tune("");
    assert_string_equal(filed_configs(), LARGE "* " SMALL);
}

static void a_shape_with_no_winner_fails_the_run_but_the_rest_is_filed(void **state)
{
    (void)state;
    write_spec("'signature': '" SCALE_SIGNATURE " where n <= {MOST}', 'shapes': {'n': [16, 512]},"
               "'space': [{'MOST': 100}, {'MOST': 999, 'FAULT': 'HALF'}]");
    assert_contains(tune_failing("").err, "no candidate passed at 1 of the 2 shapes");
    assert_string_equal(filed_configs(), "{'MOST':100}*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(dispatch_runs_the_winner_of_the_nearest_shape),
        tune_test(a_measurement_says_how_it_was_made),
        tune_test(the_default_that_is_asked_for_is_filed_though_it_loses),
        tune_test(new_shapes_keep_the_old_winners),
        tune_test(a_fix_that_adds_a_constraint_and_drops_a_config_leaves_nothing_old),
        tune_test(a_config_that_is_dropped_goes_though_its_source_stays),
        tune_test(a_fix_in_the_source_leaves_nothing_old),
        tune_test(nor_does_one_in_a_header_with_first_valid),
        tune_test(nor_does_one_in_a_header_far_away),
        tune_test(what_was_added_by_hand_is_replaced_whatever_it_takes),
        tune_test(another_target_keeps_its_winners),
        tune_test(a_shape_with_no_winner_fails_the_run_but_the_rest_is_filed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
