/* The loop from production: a server records its calls, tune takes them, and they then hit. */
#include "lib/harness/calls.h"
#include "tool/support/tool.h"

#define NOTHING_RECORDED "{\"record\":1,\"overflow\":0}\n"
#define SIGNATURE "x: f32[m, n] strides [s, 1], out y: f32[m, n], optional b: f32[n], alpha: f32"

/* The fast config asks for more than some callers give. The other is slower by far. */
static const char source[] = "int call(const float *x, float *y, const float *b, float alpha, void "
                             "*w, int m, int n, int s)\n"
                             "{\n"
                             "    for (volatile int i = 0; i < (SCRATCH ? 0 : 200000); i++) {}\n"
                             "    for (int i = 0; i < m * n; i++)\n"
                             "        y[i] = alpha * x[i / n * s + i % n] + (b ? b[i % n] : 0);\n"
                             "    return 0;\n"
                             "}\n";

static const char *spec;
static const char *work;

static int write_spec(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    spec = format("%s/spec.json", directory);
    work = format("%s/work", directory);
    write_text(format("%s/k.c", directory), source);
    write_text(spec, "{\"name\": \"k\", \"source\": \"k.c\", \"repetitions\": 5,"
                     " \"signature\": \"" SIGNATURE ", workspace w: u8[{SCRATCH}]\","
                     " \"space\": {\"SCRATCH\": [64, 0]}, \"default\": {\"SCRATCH\": 64},"
                     " \"reference\": {\"source\": \"k.c\", \"config\": {\"SCRATCH\": 1}},"
                     " \"shapes\": [{\"m\": 2, \"n\": 8, \"alpha\": 2}]}");
    return 0;
}

/* Makes the calls, which end with NULL, and returns the record. */
static const char *serve(const char *name, const char *const calls[], bool must_hit)
{
    const char *path = scratch_path("record.jsonl");
    make_directories(current_cache());
    tc_cache *cache = open_cache_with(current_cache(), TC_OPEN_RECORD_SHAPES, NULL);
    for (size_t i = 0; calls[i]; i++) {
        tc_status status = dispatch(cache, name, calls[i]);
        if (must_hit) {
            assert_ok(status);
        }
    }
    assert_ok(tc_save_shapes(cache, path));
    tc_close_cache(cache);
    return read_file(path, NULL);
}

static struct outcome tune_from(const char *record)
{
    return tool_outcome("tune '%s' --work '%s' --shapes '%s' --json", spec, work,
                        scratch_text("calls.jsonl", record));
}

static void recorded_calls_hit_measured_variants_after_tuning(void **state)
{
    (void)state;
    const char *const first[] = {
        "f32[3, 8], f32[3, 8], none, 0.5, workspace 64",
        "f32[4, 8] strides [16, 1], f32[4, 8], f32[8], 2, workspace 64",
        NULL,
    };
    const char *const second[] = {
        "f32[3, 8] + 4, f32[3, 8], none, 0.25, workspace 128",
        "pointer, pointer, none, 1.5, 5, 6, 7, workspace 64",
        "f32[0, 8], f32[0, 8], none, 1.5, workspace 64",
        NULL,
    };
    const char *joined = format("%s%s%s", serve("k", first, false), serve("other", first, false),
                                serve("k", second, false));
    struct outcome outcome = tune_from(joined);
    assert_contains(outcome.err, "also has calls of 'other'");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(json_at(outcome.out, "shapes.0.label"), "m=3 n=8");
    assert_string_equal(json_at(outcome.out, "shapes.1.label"), "m=4 n=8 s=16");
    assert_string_equal(json_at(outcome.out, "shapes.2.label"), "m=5 n=6 s=7");
    assert_string_equal(serve("k", first, true), NOTHING_RECORDED);
    assert_string_equal(serve("k", second, true), NOTHING_RECORDED);

    const char *const unmeasured[] = {"f32[9, 8], f32[9, 8], none, 0.5, workspace 64", NULL};
    const char *record = serve("k", unmeasured, true);
    assert_contains(record, "unmeasured");
    tool_succeeds("bench k --shapes '%s' --repetitions 1 --save",
                  scratch_text("calls.jsonl", record));
    assert_string_equal(serve("k", unmeasured, true), NOTHING_RECORDED);
}

static void a_call_that_the_fastest_cannot_take_gets_a_winner_of_its_own(void **state)
{
    (void)state;
    const char *const calls[] = {"f32[2, 8], f32[2, 8], none, 2.0", NULL};
    tool_succeeds("tune '%s' --work '%s'", spec, work);
    const char *record = serve("k", calls, false);
    assert_contains(record, "no match");
    struct outcome outcome = tune_from(record);
    assert_string_equal(json_at(outcome.out, "shapes.0.winner"), "SCRATCH=0");
    assert_string_equal(json_at(outcome.out, "entry_count"), "2");
    assert_string_equal(serve("k", calls, true), NOTHING_RECORDED);
}

static void calls_that_the_signature_cannot_take_are_reported(void **state)
{
    (void)state;
    const char *const calls[] = {
        "f16[2, 8], f32[2, 8], none, 1.0",
        "f32[2, 8] strides [1, 2], f32[2, 8], none, 1.0",
        "f32[2, 8] + 2, f32[2, 8], none, 1.0",
        "f32[2, 8] cuda 0, f32[2, 8] cuda 0, none, 1.0",
        "f32[2, 8]",
        "f32[7, 8], f32[7, 8], none, 1.0",
        NULL,
    };
    const char *const reasons[] = {"x has dtype f16, expected f32", "stride 1 of x is 2",
                                   "aligned to 2 bytes", "made on a GPU", "got 1 argument"};
    struct outcome outcome = tune_from(serve("k", calls, false));
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "5 of the 6 shapes");
    assert_contains(json_at(outcome.out, "shapes.0.label"), "(f16[2,8], f32[2,8], none, 1)",
                    "calls.jsonl:2");
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        assert_contains(json_at(outcome.out, format("shapes.%zu.results", i)), reasons[i]);
    }
    assert_string_equal(serve("k", &calls[5], true), NOTHING_RECORDED);
}

static void a_real_that_spoils_the_check_can_be_replaced(void **state)
{
    (void)state;
    const char *record =
        scratch_text("calls.jsonl", "{\"name\":\"k\",\"args\":[{\"pointer\":true},null,null,"
                                    "{\"float\":\"nan\"},{\"int\":2},{\"int\":8},{\"int\":8},"
                                    "{\"workspace\":64}]}");
    tool_succeeds("tune '%s' --work '%s'", spec, work);
    const char *command = format("bench k --shapes '%s' --reference k --repetitions 1", record);
    assert_contains(tool_fails("%s", command), "NaN");
    tool_succeeds("%s alpha=2", command);
}

static void a_damaged_record_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "has no call of 'k'"},
        {"{\"name\":\"k\",\"args\":[{\"int\"", ":2: each line of a record is one JSON object"},
        {"{\"n\":1}", ":2: expected a call"},
        {"{\"record\":2}", ":2: the record's version is 2"},
        {"{\"name\":\"k\",\"args\":[null,{\"int\":1.5}]}", ":2: argument 1: it is no tensor"},
        {"{\"name\":\"k\",\"args\":[{\"pointer\":true,\"align\":3}]}", "a power of two"},
        {"{\"name\":\"k\",\"args\":[{\"dtype\":\"f32\",\"shape\":[2],\"strides\":[]}]}",
         "\"strides\" must list"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = tune_from(format(NOTHING_RECORDED "%s", cases[i][0]));
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_contains(tune_from("{\"record\":1,\"overflow\":2}\n{\"record\":1,\"overflow\":3}").err,
                    "could not be recorded 5 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(recorded_calls_hit_measured_variants_after_tuning),
        tool_test(a_call_that_the_fastest_cannot_take_gets_a_winner_of_its_own),
        tool_test(calls_that_the_signature_cannot_take_are_reported),
        tool_test(a_real_that_spoils_the_check_can_be_replaced),
        tool_test(a_damaged_record_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, write_spec, NULL);
}
