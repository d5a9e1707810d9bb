/* Each kind of damage, and what a repair makes of it. */
#include <stdio.h>
#include <unistd.h>

#include "lib/harness/harness.h"

enum { SOUND_TAG = 1, DAMAGED_TAG };

/* What the latest repair reported. */
static const char *actions;
static const char *kept;

static void note_item(const tc_repair_item *item, void *context)
{
    (void)context;
    assert_string_equal(item->name, "k");
    assert_true(item->revision > 0 && item->problem[0] != '\0');
    actions = format("%s%s;", actions, item->action);
    kept = item->kept ? format("%s", item->kept) : NULL;
}

static tc_status repair(const char *path)
{
    actions = "";
    kept = NULL;
    return tc_repair(path, note_item, NULL);
}

/* Revision 2 adds an entry with a source. */
static const char *cache_with_two_entries(void)
{
    const char *path = new_cache();
    const char *source = scratch_path("source.c");
    write_text(source, "the source");
    add_probe(path, "k", SOUND_TAG, "x: f32[n]");
    publish_file(path, "k", TC_WRITE_APPEND,
                 (tc_kernel_file){.path = probe_library(DAMAGED_TAG),
                                  .signature = "x: f16[n]",
                                  .source_path = source});
    return path;
}

static const char *object_with(const char *path, const char *text)
{
    return shell_output(format("grep -rlF '%s' '%s/objects' | tr -d '\\n'", text, path));
}

static void assert_sound_with(const char *path, size_t count)
{
    assert_ok(verify(path));
    assert_int_equal(count_entries(view(path), NULL), count);
    assert_ok(repair(path));
    assert_string_equal(actions, "");
}

static void a_damaged_or_missing_object_costs_only_its_entry(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        const char *path = cache_with_two_entries();
        const tc_entry *entry;
        assert_ok(lookup(view(path), "k", "f16[4]", &entry));
        const char *objects[] = {object_with(path, "f16[n]"), object_with(path, "the source"),
                                 tc_entry_describe(entry)->binary_path};
        const char *object = objects[i / 2];
        bool is_missing = i % 2;
        if (is_missing) {
            remove_tree(object);
        } else {
            write_text(object, "garbled");
        }
        assert_ok(repair(path));
        assert_string_equal(actions, "set aside;");
        if (is_missing) {
            assert_null(kept);
        } else {
            assert_string_equal(read_file(kept, NULL), "garbled");
        }
        assert_sound_with(path, 1);
        assert_runs(dispatch(view(path), "k", "f32[4]"), SOUND_TAG);
        assert_error(tc_rollback(path, "k", 2, NULL), TC_ERROR_NO_MATCH, "damaged");
    }
}

static void damaged_revisions_are_restored_from_the_index(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const char *path = cache_with_two_entries();
        const char *revision = file_of_name(path, "k", format("%d.json", 1 + i / 2));
        if (i % 2) {
            remove_tree(revision);
        } else {
            truncate_file(revision, 20);
        }
        assert_status(verify(path), TC_ERROR_CORRUPT);
        assert_ok(repair(path));
        assert_string_equal(actions, "restored from its index;");
        assert_sound_with(path, 2);
    }
}

static void with_no_index_older_code_does_not_come_back_unasked(void **state)
{
    (void)state;
    const char *path = cache_with_two_entries();
    truncate_file(file_of_name(path, "k", "2.json"), 20);
    remove_tree(file_of_name(path, "k", "index"));
    assert_ok(repair(path));
    assert_string_equal(actions, "emptied;");
    assert_int_equal(file_size(file_of_name(path, "k", "2.json")), 20);
    assert_sound_with(path, 0);
    assert_ok(tc_rollback(path, "k", 1, NULL));
    assert_runs(dispatch(view(path), "k", "f32[4]"), SOUND_TAG);
}

static void repair_and_collect(void *path)
{
    alarm(60); /* counting down from that number would take days */
    assert_ok(repair(path));
    assert_string_equal(actions, "restored from its index;");
    assert_sound_with(path, 2);
    replace_with_probe(path, "k", SOUND_TAG, "x: f32[n]");
    assert_true(collect_old_revisions(path) > 0);
    assert_sound_with(path, 1);
}

static const char *cache_with_copy_of_revision(const char *copy)
{
    const char *path = cache_with_two_entries();
    copy_file(file_of_name(path, "k", "2.json"),
              format("%s/%s", file_of_name(path, "k", "."), copy));
    return path;
}

static void a_copy_named_by_its_date_costs_no_time(void **state)
{
    (void)state;
    run_in_child(repair_and_collect, (void *)cache_with_copy_of_revision("20260101120000.json"));
}

static void no_revision_is_written_that_readers_would_pass_over(void **state)
{
    (void)state;
    const char *path = cache_with_copy_of_revision("999999999999999999.json");
    const tc_kernel_file file = {.path = probe_library(ANY_TAG), .signature = ""};
    remove_tree(file_of_name(path, "k", "index"));
    assert_error(try_publish(path, "k", TC_WRITE_REPLACE, file, NULL), TC_ERROR_CORRUPT,
                 "999999999999999999.json");
}

static void an_index_is_rebuilt_without_a_revision(void **state)
{
    (void)state;
    const char *path = cache_with_two_entries();
    const char *index = file_of_name(path, "k", "index");
    size_t size;
    const char *sound = read_file(index, &size);
    truncate_file(index, size / 2);
    assert_ok(repair(path));
    assert_int_equal(file_size(index), size);
    assert_memory_equal(read_file(index, NULL), sound, size);
    assert_null(find_files(format("%s/names/*/3.json", path))[0]);
}

static void what_cannot_be_repaired_does_not_stop_the_rest(void **state)
{
    (void)state;
    const char *path = cache_with_two_entries();
    const char *hopeless = format("%s/names/a-%032d", path, 0);
    write_text(format("%s/1.json", hopeless), "garbled");
    remove_tree(object_with(path, "the source"));
    assert_error(repair(path), TC_ERROR_CORRUPT, hopeless, "move that directory");
    assert_string_equal(actions, "set aside;");

    remove_tree(hopeless);
    assert_int_equal(rename(find_file(format("%s/names/k-*", path)), hopeless), 0);
    assert_error(repair(path), TC_ERROR_CORRUPT, "move it back");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_or_missing_object_costs_only_its_entry),
        cmocka_unit_test(damaged_revisions_are_restored_from_the_index),
        cmocka_unit_test(with_no_index_older_code_does_not_come_back_unasked),
        cmocka_unit_test(a_copy_named_by_its_date_costs_no_time),
        cmocka_unit_test(no_revision_is_written_that_readers_would_pass_over),
        cmocka_unit_test(an_index_is_rebuilt_without_a_revision),
        cmocka_unit_test(what_cannot_be_repaired_does_not_stop_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
