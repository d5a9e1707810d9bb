/* import, and reading a producer's cache in place. */
#include <libgen.h>

#include "tool/support/tool.h"

#define SAXPY_SIGNATURE "x: f32[n], y: f32[n], alpha: f32, z: f32[n]"

/* Keys are 64 digits, so the first two tell these apart. */
static const char *entry_path(const char *producer, int number)
{
    return format("%s/%02d%062d", producer, number, 0);
}

/* What TileLang wrote for its CPU kernel "saxpy", with a library that fills z with `number`. */
static void add_producer_entry(const char *producer, int number)
{
    const char *source =
        shell_output("grep -rl 'int32_t call' test/fixtures/tilelang-0.1.9-cython");
    const char *library =
        compile_kernel(format("int init(void) { return 0; }\n"
                              "int call(float *x, float *y, float alpha, float *z, int n)\n"
                              "{ for (int i = 0; i < n; i++) z[i] = %d; return 0; }",
                              number));
    make_directories(producer);
    copy_tree(dirname(format("%s", source)), entry_path(producer, number));
    copy_file(library, format("%s/kernel_lib.so", entry_path(producer, number)));
}

/* Entries 1 to `count`, which differ in nothing but their code. */
static const char *producer_cache(int count)
{
    const char *producer = scratch_path("tilelang");
    for (int number = 1; number <= count; number++) {
        add_producer_entry(producer, number);
    }
    return producer;
}

static const char *result_of(const char *subject)
{
    return json_at(tool_succeeds("run %s n=2 alpha=1 --json", subject), "tensors.2.max");
}

static size_t count_in_cache(const char *name)
{
    tc_cache *cache = open_cache(current_cache());
    size_t count = count_entries(cache, name);
    tc_close_cache(cache);
    return count;
}

static void a_producers_cache_is_read_in_place(void **state)
{
    (void)state;
    const char *producer = producer_cache(2);
    const char *before = snapshot_tree(producer);
    assert_contains(tool_succeeds("--cache '%s' ls", producer), "KEY", "020000000000",
                    SAXPY_SIGNATURE);
    assert_contains(tool_succeeds("--cache '%s' show @01000000", producer), "\nassumed ",
                    "tilelang");
    assert_string_equal(result_of(format("--cache '%s' @02000000", producer)), "2.0");
    assert_contains(tool_fails("--cache '%s' run saxpy", producer), "ambiguous");
    tool_fails("--cache '%s' rm saxpy", producer);
    assert_string_equal(snapshot_tree(producer), before);
}

static void an_import_keeps_the_name_and_source_and_stands_alone(void **state)
{
    (void)state;
    const char *producer = producer_cache(1);
    const char *source = tool_succeeds("--cache '%s' show saxpy --source", producer);
    assert_contains(tool_succeeds("import '%s'", producer), "saxpy", "imported");
    assert_contains(tool_succeeds("import '%s'", entry_path(producer, 1)), "unchanged");

    remove_tree(producer);
    assert_string_equal(result_of("saxpy"), "1.0");
    assert_string_equal(tool_succeeds("show saxpy --source"), source);
}

static void a_producers_name_never_makes_variants(void **state)
{
    (void)state;
    const char *producer = producer_cache(2);
    assert_contains(tool_fails("import '%s'", producer), "ambiguous", "--select", "--all");
    assert_contains(tool_fails("import '%s' --append", producer), "ambiguous");
    assert_contains(tool_fails("import '%s' --name k", producer), "2 entries", "--select", "\n  @");
    assert_false(file_exists(current_cache()));

    const char *json = tool_succeeds("import '%s' --all --json", producer);
    assert_string_equal(json_at(json, "0.name"), format("saxpy-%.12s", json_at(json, "0.id")));
    assert_string_not_equal(result_of(json_at(json, "0.name")), result_of(json_at(json, "1.name")));
    tool_fails("ls saxpy");
}

static void the_user_may_say_which_entries_are_variants(void **state)
{
    (void)state;
    const char *producer = producer_cache(3);
    tool_succeeds("import '%s' --name one --select 02000000", producer);
    assert_string_equal(result_of("one"), "2.0");

    tool_succeeds("import '%s' --name two --select 01000000 --select @03000000 --select 01000000",
                  producer);
    assert_int_equal(count_in_cache("two"), 2);
    tool_succeeds("import '%s' --name three --all", producer);
    assert_int_equal(count_in_cache("three"), 3);
    assert_string_equal(json_at(tool_succeeds("show three --history --json"), "0.revision"), "1");

    assert_contains(tool_fails("import '%s' --name k --select 0", producer), "ambiguous");
    assert_contains(tool_fails("import '%s' --name k --select 04000000", producer), "no match");
}

static void a_name_in_use_needs_append_or_replace(void **state)
{
    (void)state;
    const char *producer = producer_cache(2);
    tool_succeeds("import '%s' --name k", entry_path(producer, 1));
    assert_contains(tool_fails("import '%s' --name k", entry_path(producer, 2)), "--replace");
    assert_string_equal(result_of("k"), "1.0");
    tool_succeeds("import '%s' --name k --replace", entry_path(producer, 2));
    assert_string_equal(result_of("k"), "2.0");
    tool_succeeds("import '%s' --name k --append", entry_path(producer, 1));
    assert_int_equal(count_in_cache("k"), 2);
}

static void a_refinement_is_added_and_enforced(void **state)
{
    (void)state;
    const char *producer = producer_cache(1);
    assert_contains(tool_fails("import '%s' --refine 'out nothing'", producer), "nothing");
    tool_succeeds("import '%s' --refine 'out z where n %% 2 == 0'", producer);
    assert_contains(tool_succeeds("ls"), "out z: f32[n] where n % 2 == 0");
    assert_contains(tool_fails("run saxpy n=3 alpha=1"), "n % 2 == 0");
}

static void variants_in_a_cache_of_ours_stay_variants(void **state)
{
    (void)state;
    const char *other = scratch_path("other");
    const char *options = format("--cache '%s' --append", other);
    tool_add(idle_kernel(), "k", "x: f32[1]", options);
    tool_add(idle_kernel(), "k", "x: f32[2]", format("%s --default", options));
    tool_add(idle_kernel(), "l", "x: f32[3]", options);
    tool_succeeds("import '%s'", other);
    assert_string_equal(tool_succeeds("ls --json"), tool_succeeds("--cache '%s' ls --json", other));
}

static void a_damaged_entry_stops_the_import_before_any_name_changes(void **state)
{
    (void)state;
    const char *other = scratch_path("other");
    tool_add(idle_kernel(), "kept", "n: i32", "");
    tool_add(idle_kernel(), "a", "n: i32", format("--cache '%s'", other));
    tool_add(scale_kernel(2), "b", SCALE_SIGNATURE, format("--cache '%s'", other));
    flip_byte(stored_binary(other, "b"), 1000);
    assert_contains(tool_fails("import '%s'", other), "corrupt", "b@");
    assert_int_equal(count_in_cache(NULL), 1);
}

static void a_directory_without_entries_is_refused(void **state)
{
    (void)state;
    const char *empty = scratch_directory();
    assert_contains(tool_fails("import '%s'", empty), empty);
    assert_contains(tool_fails("import '%s/absent'", empty), "absent");
    assert_false(file_exists(current_cache()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(a_producers_cache_is_read_in_place),
        tool_test(an_import_keeps_the_name_and_source_and_stands_alone),
        tool_test(a_producers_name_never_makes_variants),
        tool_test(the_user_may_say_which_entries_are_variants),
        tool_test(a_name_in_use_needs_append_or_replace),
        tool_test(a_refinement_is_added_and_enforced),
        tool_test(variants_in_a_cache_of_ours_stay_variants),
        tool_test(a_damaged_entry_stops_the_import_before_any_name_changes),
        tool_test(a_directory_without_entries_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
