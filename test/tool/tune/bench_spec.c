/* bench can check a name as its spec does. */
#include "tool/support/tool.h"

/* Its candidates are off by a half, which only its own tolerance allows. */
static const char *write_spec(void)
{
    const char *directory = scratch_directory();
    write_text(format("%s/shift.c", directory),
               "int call(const float *x, float *y, float by, int n) {\n"
               "    for (int i = 0; i < n; i++) y[i] = x[i] + by + ERROR;\n"
               "    return 0;\n"
               "}\n");
    const char *spec = format("%s/shift.json", directory);
    write_text(spec, "{ \"name\": \"shift\", \"source\": \"shift.c\",\n"
                     "  \"signature\": \"x: f32[n], out y: f32[n], by: f32\",\n"
                     "  \"space\": { \"ERROR\": 0.5 }, \"tolerance\": { \"atol\": 0.6 },\n"
                     "  \"reference\": { \"source\": \"shift.c\", \"config\": { \"ERROR\": 0 } },\n"
                     "  \"inputs\": { \"by\": 3 }, \"shapes\": [{ \"n\": [8, 64] }] }\n");
    return spec;
}

static void bench_takes_the_shapes_and_the_checks_of_a_spec(void **state)
{
    (void)state;
    const char *spec = write_spec();
    tool_succeeds("tune '%s'", spec);

    const char *report = tool_succeeds("bench shift --spec '%s' --json", spec);
    assert_string_equal(json_at(report, "shapes.1.symbol_values.n"), "64");
    assert_contains(json_at(report, "shapes.1.results"), "\"reference\"", "\"tc_dispatch\"");
    report = tool_succeeds("bench shift n=5 --spec '%s' --save --json", spec);
    assert_string_equal(json_at(report, "shapes.0.symbol_values.n"), "5");
    assert_contains(tool_fails("bench shift --spec '%s' --tolerance 0.01", spec),
                    "tc_dispatch at n=8", "8 of 8 elements of y differ");
}

static void bench_needs_the_reference_that_tune_built(void **state)
{
    (void)state;
    const char *spec = write_spec();
    const char *work = scratch_path("work");
    tool_succeeds("tune '%s' --work '%s'", spec, work);

    assert_contains(tool_fails("bench shift --spec '%s'", spec), "has no build of the reference");
    tool_succeeds("bench shift --spec '%s' --work '%s'", spec, work);
    assert_contains(tool_is_misused("bench shift --work '%s'", work), "without --spec");
    tool_is_misused("bench shift --spec '%s' --reference shift", spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(bench_takes_the_shapes_and_the_checks_of_a_spec),
        tool_test(bench_needs_the_reference_that_tune_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
