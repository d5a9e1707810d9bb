/* gc and verify --repair, as people type them. */
#include "tool/support/tool.h"

static void add_two_revisions(void)
{
    tool_add(idle_kernel(), "k", "x: f32[n]", "");
    tool_add(idle_kernel(), "k", "x: f16[n]", "--replace");
}

static void sizes_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const char *const sizes[][2] = {
        {"0", "0"},      {"900B", "900"},       {"1k", "1024"},     {"2KiB", "2048"},
        {"2kB", "2000"}, {"1.5K", "1536"},      {"'3 KB'", "3000"}, {"0.001M", "1048"},
        {"010", "10"},   {".000001GB", "1000"},
    };
    static const char *const mistakes[] = {"''", "G",     "-1",   "1.5",   "1,5G",
                                           "1X", "1.2.3", "1e3M", "1GiBs", "99999999999T"};
    add_two_revisions();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_contains(tool_fails("gc --dry-run --max-size %s", sizes[i][0]),
                        format("budget of %s;", sizes[i][1]), "--evict");
    }
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_contains(tool_is_misused("gc --max-size %s", mistakes[i]), "such as 500M");
    }
    assert_contains(tool_is_misused("gc"), "--max-size", "--older");
    assert_contains(tool_is_misused("gc --older 30"), "--older is '30'", "2d");
    assert_contains(tool_is_misused("gc --older 1d --keep soon"), "--keep is 'soon'");
}

static void gc_says_what_goes(void **state)
{
    (void)state;
    add_two_revisions();
    const char *before = snapshot_tree(current_cache());
    assert_lacks(tool_succeeds("gc --older 2w --max-size 1G"), "revision");
    assert_lacks(tool_succeeds("gc --older 0s --keep 1h"), "revision");
    assert_contains(tool_succeeds("gc --older 0s --evict --dry-run"), "entry", "would go");
    assert_string_equal(snapshot_tree(current_cache()), before);

    const char *report = tool_succeeds("gc --older 0s --json");
    assert_string_equal(json_at(report, "dry_run"), "false");
    assert_string_equal(json_at(report, "collected.0.name"), "k");
    assert_string_equal(json_at(report, "collected.0.revision"), "1");
    assert_contains(tool_fails("rollback k"), "revision 1", "collected by gc");
    tool_succeeds("verify");
}

static void repair_says_what_it_set_aside(void **state)
{
    (void)state;
    add_two_revisions();
    truncate_file(stored_binary(current_cache(), "k"), 100);
    tool_fails("verify");
    const char *report = tool_succeeds("verify --repair --json");
    assert_string_equal(json_at(report, "0.repair"), "set aside");
    assert_int_equal(file_size(json_at(report, "0.kept")), 100);
    assert_contains(tool_succeeds("show k --history"), "repair");
    tool_succeeds("verify");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(sizes_are_read_as_people_write_them),
        tool_test(gc_says_what_goes),
        tool_test(repair_says_what_it_set_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
