/* Changing a name: modes, atomic revisions, history and rollback. */
#include "lib/harness/harness.h"

#define VECTOR "x: f32[n]"

static tc_status try_probe(const char *path, tc_write_mode mode, int tag, const char *signature)
{
    tc_kernel_file file = {.path = probe_library(tag), .signature = signature};
    return try_publish(path, "k", mode, file, NULL);
}

static void stage_probe(tc_change *change, int tag, const char *signature)
{
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = probe_library(tag);
    file.signature = signature;
    assert_ok(tc_change_add_file(change, &file, NULL));
}

static tc_status describe_revision(const tc_revision_info *revision, void *context)
{
    const char **history = context;
    *history = format("%s%d %s %d +%zu -%zu; ", *history, (int)revision->number, revision->action,
                      (int)revision->base, revision->added, revision->removed);
    return TC_OK;
}

static const char *history_of(const char *path)
{
    const char *history = "";
    assert_ok(tc_list_revisions(view(path), "k", describe_revision, &history));
    return history;
}

static int64_t roll_back(const char *path, int64_t to)
{
    int64_t revision = -1;
    assert_ok(tc_rollback(path, "k", to, &revision));
    return revision;
}

static void other_code_under_a_used_name_needs_a_decision(void **state)
{
    (void)state;
    const char *path = new_cache();
    assert_ok(try_probe(path, TC_WRITE_NEW, 1, VECTOR));
    assert_error(try_probe(path, TC_WRITE_NEW, 2, VECTOR), TC_ERROR_NAME_IN_USE, "'k'", "append",
                 "replace");
    assert_int_equal(count_entries(view(path), "k"), 1);

    assert_ok(try_probe(path, TC_WRITE_APPEND, 2, VECTOR));
    assert_int_equal(count_entries(view(path), "k"), 2);
    assert_ok(try_probe(path, TC_WRITE_REPLACE, 3, VECTOR));
    assert_int_equal(count_entries(view(path), "k"), 1);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 3);
}

static void repeating_a_change_makes_no_revision(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, VECTOR);
    for (tc_write_mode mode = TC_WRITE_NEW; mode <= TC_WRITE_REPLACE; mode++) {
        tc_change *change = begin_change(path, "k", mode);
        stage_probe(change, 1, VECTOR);
        assert_int_equal(commit(change), 0);
    }
    assert_string_equal(history_of(path), "1 add 0 +1 -0; ");
}

static void variants_must_agree_in_order_kinds_and_roles(void **state)
{
    (void)state;
    static const char *const misfits[] = {"x: f32[n]", "out x: f32[n], y: f32[n]",
                                          "y: f32[n], out x: f32[n]", "x: i32, out y: f32[x]"};
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n], out y: f32[n]");
    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        assert_error(try_probe(path, TC_WRITE_APPEND, 2, misfits[i]), TC_ERROR_ARGUMENT, misfits[i],
                     "x: f32[n], out y: f32[n]");
    }
    assert_ok(try_probe(path, TC_WRITE_APPEND, 2, "a: f16[8], workspace w: u8[4], out b: void*"));
    assert_ok(try_probe(path, TC_WRITE_REPLACE, 2, misfits[0]));
}

static void a_change_shows_whole_and_only_once_committed(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, VECTOR);
    tc_change *abandoned = begin_change(path, "k", TC_WRITE_REPLACE);
    stage_probe(abandoned, 2, VECTOR);
    tc_free_change(abandoned);

    tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
    stage_probe(change, 3, VECTOR);
    stage_probe(change, 4, VECTOR);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 1);
    assert_int_equal(commit(change), 2);
    assert_string_equal(history_of(path), "2 replace 1 +2 -1; 1 add 0 +1 -0; ");
}

static void a_commit_applies_to_the_name_as_it_then_stands(void **state)
{
    (void)state;
    const char *path = new_cache();
    tc_change *fresh = begin_change(path, "k", TC_WRITE_NEW);
    tc_change *replacing = begin_change(path, "k", TC_WRITE_REPLACE);
    stage_probe(fresh, 1, VECTOR);
    stage_probe(replacing, 2, VECTOR);
    add_probe(path, "k", 3, "x: f32[4]");

    assert_status(tc_commit_change(fresh, NULL), TC_ERROR_NAME_IN_USE);
    tc_free_change(fresh);
    commit(replacing);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 2);
}

static void an_open_cache_keeps_a_name_as_it_first_read_it(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "read", 1, VECTOR);
    add_probe(path, "unread", 1, VECTOR);
    tc_cache *cache = view(path);
    assert_ok(lookup(cache, "read", "f32[4]", NULL));

    replace_with_probe(path, "read", 2, VECTOR);
    replace_with_probe(path, "unread", 2, VECTOR);
    assert_runs(dispatch(cache, "read", "f32[5]"), 1);
    assert_runs(dispatch(cache, "unread", "f32[5]"), 2);
}

static void entries_and_names_can_be_removed(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *exact = add_probe(path, "k", 1, "x: f32[4]");
    add_probe(path, "k", 2, VECTOR);

    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    assert_ok(tc_change_remove(change, exact));
    commit(change);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 2);

    commit(begin_change(path, "k", TC_WRITE_REPLACE));
    assert_refused(dispatch(view(path), "k", "f32[4]"), TC_ERROR_NO_MATCH, "'k'");
    assert_int_equal(count_entries(view(path), NULL), 0);
    assert_string_equal(history_of(path), "4 remove 3 +0 -1; 3 remove 2 +0 -1; 2 append 1 +1 -0; "
                                          "1 add 0 +1 -0; ");
    assert_ok(try_probe(path, TC_WRITE_NEW, 3, ""));
}

static void an_edit_of_an_absent_entry_fails_the_whole_change(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *absent = add_probe(path, "other", 1, VECTOR);
    add_probe(path, "k", 2, VECTOR);

    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    stage_probe(change, 3, VECTOR);
    assert_error(tc_change_remove(change, "abc"), TC_ERROR_ARGUMENT, "abc");
    assert_ok(tc_change_set_default(change, absent));
    assert_error(tc_commit_change(change, NULL), TC_ERROR_NO_MATCH, format("%.12s", absent));
    tc_free_change(change);
    assert_int_equal(count_entries(view(path), "k"), 1);
}

static void rollback_walks_back_through_the_changes(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int tag = 1; tag <= 3; tag++) {
        replace_with_probe(path, "k", tag, "");
    }
    assert_int_equal(roll_back(path, TC_ROLLBACK_PREVIOUS), 4);
    assert_runs(dispatch(view(path), "k", ""), 2);
    assert_int_equal(roll_back(path, TC_ROLLBACK_PREVIOUS), 5);
    assert_runs(dispatch(view(path), "k", ""), 1);

    replace_with_probe(path, "k", 4, "");
    roll_back(path, TC_ROLLBACK_PREVIOUS);
    assert_runs(dispatch(view(path), "k", ""), 1);
    roll_back(path, TC_ROLLBACK_PREVIOUS);
    assert_int_equal(count_entries(view(path), "k"), 0);
    assert_error(tc_rollback(path, "k", TC_ROLLBACK_PREVIOUS, NULL), TC_ERROR_NO_MATCH, "'k'");

    roll_back(path, 3);
    assert_runs(dispatch(view(path), "k", ""), 3);
    assert_contains(history_of(path), "9 rollback 3 +1 -0; ");
    assert_error(tc_rollback(path, "k", 99, NULL), TC_ERROR_NO_MATCH, "99");
    assert_error(tc_rollback(path, "never", TC_ROLLBACK_PREVIOUS, NULL), TC_ERROR_NO_MATCH,
                 "never");
}

static void rollback_restores_the_default_and_the_measurements(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[4]");
    const char *id = add_probe(path, "k", 2, VECTOR);
    tc_measurement measurement = TC_MEASUREMENT_INIT;
    measurement.target = "host";
    measurement.latency_ns = 123;
    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    assert_ok(tc_change_set_default(change, id));
    assert_ok(tc_change_measure(change, id, &measurement));
    commit(change);

    replace_with_probe(path, "k", 3, VECTOR);
    roll_back(path, TC_ROLLBACK_PREVIOUS);
    const tc_entry *entry;
    assert_ok(lookup(view(path), "k", "f32[4]", &entry));
    assert_true(tc_entry_describe(entry)->is_default);
    assert_int_equal(tc_entry_measurement(entry, 0)->latency_ns, 123);

    roll_back(path, TC_ROLLBACK_PREVIOUS);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 1);
}

static void a_damaged_revision_hides_no_other_from_the_history(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int tag = 1; tag <= 3; tag++) {
        assert_ok(try_probe(path, TC_WRITE_REPLACE, tag, VECTOR));
    }
    flip_byte(find_file(format("%s/names/*/2.json", path)), 100);
    assert_string_equal(history_of(path), "3 replace 2 +1 -1; 2 damaged 0 +0 -0; 1 add 0 +1 -0; ");
    assert_int_equal(roll_back(path, 1), 4);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 1);

    write_text(format("%s/2000000000.json", find_file(format("%s/names/*", path))), "");
    assert_contains(history_of(path), "2000000000 damaged 0 +0 -0; 4 rollback");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_code_under_a_used_name_needs_a_decision),
        cmocka_unit_test(repeating_a_change_makes_no_revision),
        cmocka_unit_test(variants_must_agree_in_order_kinds_and_roles),
        cmocka_unit_test(a_change_shows_whole_and_only_once_committed),
        cmocka_unit_test(a_commit_applies_to_the_name_as_it_then_stands),
        cmocka_unit_test(an_open_cache_keeps_a_name_as_it_first_read_it),
        cmocka_unit_test(entries_and_names_can_be_removed),
        cmocka_unit_test(an_edit_of_an_absent_entry_fails_the_whole_change),
        cmocka_unit_test(rollback_walks_back_through_the_changes),
        cmocka_unit_test(rollback_restores_the_default_and_the_measurements),
        cmocka_unit_test(a_damaged_revision_hides_no_other_from_the_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
