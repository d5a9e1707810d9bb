/* ls, show and verify. */
#include "tool/support/tool.h"

static void ls_gives_the_same_facts_as_a_table_and_as_json(void **state)
{
    (void)state;
    const char *id =
        tool_add(idle_kernel(), "b", SCALE_SIGNATURE, "--default --config '{\"U\":4}'");
    tool_add(idle_kernel(), "a", "n: i32", "--target sm_90");

    assert_contains(tool_succeeds("ls"), "NAME  ID            TARGET  SIZE", "\na     ", "sm_90",
                    format("\nb     %.12s  host", id), "yes      {\"U\":4}  " SCALE_SIGNATURE "\n");
    const char *json = tool_succeeds("ls --json");
    assert_string_equal(json_at(json, "0.target"), "sm_90");
    assert_string_equal(json_at(json, "1.id"), id);
    assert_string_equal(json_at(json, "1.signature"), SCALE_SIGNATURE);
    assert_string_equal(json_at(json, "1.config.U"), "4");
    assert_string_equal(json_at(json, "1.default"), "true");
    assert_string_equal(json_at(json, "1.size"), format("%zu", file_size(idle_kernel())));
}

static void ls_takes_a_name_or_an_id(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "first", "m: i32", "");
    tool_add(idle_kernel(), "second", "n: i32", "");
    assert_lacks(tool_succeeds("ls first"), "second");
    assert_string_equal(tool_succeeds("ls @%.8s", id), tool_succeeds("ls first"));
    assert_contains(tool_fails("ls third"), "no match", "third");
}

static void an_empty_cache_lists_nothing(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    tool_succeeds("rm k");
    assert_string_equal(tool_succeeds("ls"), "");
    assert_string_equal(tool_succeeds("ls --json"), "[]\n");
}

static void a_missing_cache_is_named_and_not_created(void **state)
{
    (void)state;
    const char *path = scratch_path("absent");
    assert_contains(tool_fails("--cache '%s' ls", path), path);
    assert_false(file_exists(path));
}

static void reading_writes_nothing_and_runs_nothing(void **state)
{
    (void)state;
    const char *library = compile_kernel("__attribute__((constructor)) static void on_load(void)\n"
                                         "{ __builtin_trap(); }\n"
                                         "int call(void) { return 0; }");
    tool_add(library, "k", SCALE_SIGNATURE, "");
    const char *before = snapshot_tree(current_cache());
    static const char *const commands[] = {"ls", "show k", "show k --code", "show k --history",
                                           "verify"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        tool_succeeds("%s", commands[i]);
    }
    assert_string_equal(snapshot_tree(current_cache()), before);
}

static void show_describes_parameters_and_symbols(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "k",
                              "x: f16[m, 8] strides [s, 1], optional b: f16[8], "
                              "zeroed out y: f32[k * k], t: i32",
                              "--launch 'int call(void *x, void *b, void *y, int t, int m, int s, "
                              "int k)'");
    assert_contains(tool_succeeds("show k"), id, "int call(",
                    "x          tensor  in    f16    m, 8", "FOLLOWS AS AN INTEGER",
                    "m       i32    if no tensor gives it", "k       i32    always",
                    "t       i32    never");
    const char *json = tool_succeeds("show @%.6s --json", id);
    assert_string_equal(json_at(json, "0.params.0.strides"), "[\"s\",\"1\"]");
    assert_string_equal(json_at(json, "0.params.1.optional"), "true");
    assert_string_equal(json_at(json, "0.params.2.zeroed"), "true");
    assert_string_equal(json_at(json, "0.binary"), stored_binary(current_cache(), "k"));
}

static void show_lists_measurements(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "k", SCALE_SIGNATURE, "--target sm_90");
    const int64_t point[] = {64, 64};
    tc_measurement measurement = TC_MEASUREMENT_INIT;
    measurement.gpu_model = "NVIDIA H200";
    measurement.target = "sm_90";
    measurement.point = point;
    measurement.point_size = COUNT_OF(point);
    measurement.latency_ns = 12500;
    tc_change *change;
    assert_ok(tc_begin_change(current_cache(), "k", TC_WRITE_APPEND, &change));
    assert_ok(tc_change_measure(change, id, &measurement));
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);

    assert_contains(tool_succeeds("show k"), "NVIDIA H200  64, 64  12.500 us");
    assert_string_equal(json_at(tool_succeeds("show k --json"), "0.measurements.0.latency_ns"),
                        "12500");
}

static void show_prints_the_source_of_one_entry(void **state)
{
    (void)state;
    const char *text = "int call(void)\r\n{\n\treturn 0; /* caf\xc3\xa9 */\n}";
    const char *source = scratch_text("k.c", text);
    const char *id = tool_add(idle_kernel(), "k", "n: i32", format("--source '%s'", source));
    assert_string_equal(tool_succeeds("show k --source"), text);
    assert_string_equal(json_at(tool_succeeds("show k --source --json"), "source"), text);

    const char *bare = tool_add(idle_kernel(), "k", "n: i64", "--append");
    assert_contains(tool_fails("show k --source"), "2 entries", format("@%.12s", id));
    assert_contains(tool_fails("show @%s --source", bare), "source");
}

static void text_from_files_cannot_drive_the_terminal(void **state)
{
    (void)state;
    const char *source = scratch_text("k.c", "a\033]0;title\007b\rc\xc2\x9b"
                                             "d\xff");
    tool_add(idle_kernel(), "k", "n: i32",
             format("--source '%s' --config '{\"a\":\"\\u009b\\u202e\\u001b\"}'", source));
    assert_string_equal(tool_succeeds("show k --source"),
                        "a\\x1b]0;title\\x07b\\x0dc\\xc2\\x9bd\\xff");
    assert_contains(json_at(tool_succeeds("show k --source --json"), "source"), "d\\xff");
    assert_contains(tool_succeeds("ls"), "\\xc2\\x9b\\xe2\\x80\\xae\\u001B");
    assert_contains(tool_succeeds("ls --json"), "\\u009B\\u202E\\u001B");
}

static void verify_finds_damage_and_adding_again_mends_it(void **state)
{
    (void)state;
    const char *library = scale_kernel(2);
    tool_add(library, "hurt", SCALE_SIGNATURE, "");
    tool_add(idle_kernel(), "sound", "n: i32", "");
    assert_contains(tool_succeeds("verify"), "hurt@", "sound@", "ok");

    flip_byte(stored_binary(current_cache(), "hurt"), 1000);
    struct outcome outcome = tool_reports_failure("verify --json");
    assert_contains(outcome.err, "1 of 2 checks failed");
    assert_string_equal(json_at(outcome.out, "0.status"), "corrupt");
    assert_string_equal(json_at(outcome.out, "1.status"), "ok");
    assert_contains(tool_fails("run hurt n=4"), "corrupt");

    tool_add(library, "hurt", SCALE_SIGNATURE, "");
    tool_succeeds("verify");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(ls_gives_the_same_facts_as_a_table_and_as_json),
        tool_test(ls_takes_a_name_or_an_id),
        tool_test(an_empty_cache_lists_nothing),
        tool_test(a_missing_cache_is_named_and_not_created),
        tool_test(reading_writes_nothing_and_runs_nothing),
        tool_test(show_describes_parameters_and_symbols),
        tool_test(show_lists_measurements),
        tool_test(show_prints_the_source_of_one_entry),
        tool_test(text_from_files_cannot_drive_the_terminal),
        tool_test(verify_finds_damage_and_adding_again_mends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
