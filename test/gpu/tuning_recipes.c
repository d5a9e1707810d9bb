/* Every candidate of every recipe matches its reference, and so does tc_dispatch afterwards. */
#include <stdlib.h>
#include <string.h>

#include "gpu/tuning/kit.h"

#define BRIEFLY "--repetitions 3"

/* Each candidate must have been tried somewhere, or nothing shows that it is right. */
static void assert_passed(const json_t *report, const json_t *candidate)
{
    const char *label = text_of(candidate, "label");
    if (json_is_string(json_object_get(candidate, "reason"))) {
        fail_test("%s: %s", label, text_of(candidate, "reason"));
    }
    for (size_t shape = 0; shape < shape_count(report); shape++) {
        if (strcmp(text_of(result_at(report, shape, label), "verdict"), "passed") == 0) {
            return;
        }
    }
    fail_test("%s fits none of the shapes", label);
}

static void assert_tunes_and_dispatches(const char *spec, const char *options)
{
    const json_t *tuned = tune(spec, options);
    const json_t *candidates = json_object_get(tuned, "candidates");
    assert_true(json_array_size(candidates) > 1);
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        assert_passed(tuned, json_array_get(candidates, i));
    }

    const json_t *timed = bench(text_of(tuned, "name"), spec, options);
    assert_int_equal(shape_count(timed), shape_count(tuned));
    for (size_t shape = 0; shape < shape_count(timed); shape++) {
        assert_string_equal(text_of(result_at(timed, shape, "reference"), "verdict"), "passed");
        assert_string_equal(text_of(result_at(timed, shape, "tc_dispatch"), "verdict"), "passed");
    }
}

static void recipe_tunes_and_dispatches(void **state)
{
    start_tuning_test();
    assert_tunes_and_dispatches(*state, BRIEFLY);
}

/* Its own shapes are those of a model, and nearly all whole tiles. */
static void linear_takes_ragged_shapes(void **state)
{
    (void)state;
    start_tuning_test();
    const char *shapes = scratch_path("shapes.csv");
    write_text(shapes, "m,n,k\n3,8,256\n77,200,328\n2311,4104,1000\n");
    assert_tunes_and_dispatches("examples/linear/linear.json",
                                format(BRIEFLY " --shapes '%s'", shapes));
}

int main(void)
{
    const char **paths = find_files(build_path("examples/*/*.json"));
    size_t count = 0;
    while (paths[count]) {
        count++;
    }
    struct CMUnitTest *tests = scratch_memory((count + 1) * sizeof *tests);
    for (size_t i = 0; i < count; i++) {
        char *spec = format("%s", paths[i] + strlen(build_path("")));
        tests[i] = (struct CMUnitTest){spec, recipe_tunes_and_dispatches, .initial_state = spec};
    }
    tests[count] = (struct CMUnitTest)cmocka_unit_test(linear_takes_ragged_shapes);
    int failures = _cmocka_run_group_tests("recipes", tests, count + 1, NULL, NULL);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
