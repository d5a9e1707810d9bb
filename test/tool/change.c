/* add, rm and rollback. */
#include "tool/support/tool.h"

static const char *only_id(const char *name)
{
    tc_cache *cache = open_cache(current_cache());
    const char *id = format("%s", tc_entry_describe(only_entry(cache, name))->id);
    tc_close_cache(cache);
    return id;
}

static void add_creates_the_cache_and_is_idempotent(void **state)
{
    (void)state;
    const char *command = format("add '%s' --name k --signature 'n: i32'", idle_kernel());
    const char *report = tool_succeeds("%s", command);
    assert_contains(report, format("k     %.12s  added   1\n", only_id("k")));
    assert_contains(tool_succeeds("%s", command), "unchanged");
}

static void other_code_needs_append_or_replace(void **state)
{
    (void)state;
    const char *first = tool_add(idle_kernel(), "k", "x: f32[1]", "");
    assert_contains(tool_fails("add '%s' --name k --signature 'x: f32[2]'", idle_kernel()),
                    "name in use", "--append", "--replace");
    assert_string_equal(only_id("k"), first);

    const char *second = tool_add(idle_kernel(), "k", "x: f32[2]", "--append");
    assert_contains(tool_succeeds("ls k --json"), first, second);
    const char *third = tool_add(idle_kernel(), "k", "x: f32[3]", "--replace");
    assert_string_equal(only_id("k"), third);
}

static void add_refuses_bad_input_and_changes_nothing(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "k", "n: i32", "");
    const char *add = format("add '%s' --replace --name k", idle_kernel());
    assert_contains(tool_fails("%s --signature 'x: f33[n]'", add), "f33");
    assert_contains(tool_fails("%s --signature 'x: f32[n]' --config '[1]'", add), "object");
    assert_contains(tool_fails("%s --signature 'x: f32[n]' --target pentium", add), "pentium");
    assert_contains(tool_fails("%s --signature 'x: f32[n]' --source absent.c", add), "absent.c");
    assert_contains(tool_fails("%s --signature 'x: f32[n]' --launch 'int call(int z)'", add), "z");
    assert_contains(tool_fails("add absent.so --name k --signature 'n: i32'"), "absent.so");
    assert_contains(tool_fails("add Makefile --name k --signature 'n: i32'"), "Makefile");
    assert_contains(tool_fails("add '%s' --name @k --signature 'n: i32'", idle_kernel()), "'@'");
    assert_string_equal(only_id(NULL), id);
}

static void a_name_is_never_a_path(void **state)
{
    (void)state;
    const char *outside = scratch_directory();
    const char *name = format("../../../../../../../..%s/escaped", outside);
    const char *before = snapshot_tree(outside);
    tool_add(idle_kernel(), name, "n: i32", "");
    assert_string_equal(json_at(tool_succeeds("ls --json"), "0.name"), name);
    assert_string_equal(snapshot_tree(outside), before);
}

static void rm_removes_a_name_or_a_variant(void **state)
{
    (void)state;
    const char *first = tool_add(idle_kernel(), "k", "x: f32[1]", "");
    const char *second = tool_add(idle_kernel(), "k", "x: f32[2]", "--append");
    assert_contains(tool_succeeds("rm @%.8s", first), "removed", format("%.12s", first));
    assert_string_equal(only_id("k"), second);

    tool_succeeds("rm k");
    assert_contains(tool_fails("ls k"), "no match");
    assert_contains(tool_fails("rm k"), "nothing is named 'k'");
    assert_contains(tool_fails("rm @%s", first), "no match");
}

static void rm_does_not_guess_between_names_that_share_an_id(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "one", "n: i32", "");
    tool_add(idle_kernel(), "two", "n: i32", "");
    assert_contains(tool_fails("rm @%s", id), "2 names", "--name", " one,", " two,");
    assert_contains(tool_fails("rm @%s --name three", id), "three");
    tool_succeeds("rm @%s --name two", id);
    assert_string_equal(only_id("one"), id);
    tool_fails("ls two");
}

static void rollback_walks_back_through_the_history(void **state)
{
    (void)state;
    const char *first = tool_add(idle_kernel(), "k", "x: f32[1]", "");
    const char *second = tool_add(idle_kernel(), "k", "x: f32[2]", "--replace");
    tool_succeeds("rm k");

    assert_contains(tool_succeeds("rollback k"), "rolled back  4");
    assert_string_equal(only_id("k"), second);
    tool_succeeds("rollback k");
    assert_string_equal(only_id("k"), first);
    tool_succeeds("rollback k --to 2");
    assert_string_equal(only_id("k"), second);

    const char *history = tool_succeeds("show k --history --json");
    assert_string_equal(json_at(history, "0.revision"), "6");
    assert_string_equal(json_at(history, "0.base"), "2");
    assert_string_equal(json_at(history, "3.action"), "remove");
    assert_contains(tool_succeeds("show k --history"), "REVISION", "UTC  replace");
}

static void rollback_needs_something_to_go_back_to(void **state)
{
    (void)state;
    const char *id = tool_add(idle_kernel(), "k", "n: i32", "");
    assert_contains(tool_fails("rollback other"), "no match", "other");
    assert_contains(tool_fails("rollback k --to 9"), "9");
    assert_contains(tool_fails("show other --history"), "other");
    assert_string_equal(only_id("k"), id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(add_creates_the_cache_and_is_idempotent),
        tool_test(other_code_needs_append_or_replace),
        tool_test(add_refuses_bad_input_and_changes_nothing),
        tool_test(a_name_is_never_a_path),
        tool_test(rm_removes_a_name_or_a_variant),
        tool_test(rm_does_not_guess_between_names_that_share_an_id),
        tool_test(rollback_walks_back_through_the_history),
        tool_test(rollback_needs_something_to_go_back_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
