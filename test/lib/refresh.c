/* tc_refresh, one change at a time. live.c has the races. */
#include <stdio.h>
#include <string.h>

#include <tilecache/inspect.h>

#include "catalog/resolve.h"
#include "lib/harness/harness.h"

#define SIGNATURE "x: f32[n]"
#define ARGS "f32[8]"

static void note(const char *name, tc_status status, const char *problem, void *context)
{
    const char **news = context;
    assert_int_equal(problem != NULL, status != TC_OK && status != TC_ERROR_NO_MATCH);
    *news = format("%s%s: %s;", *news, name, status == TC_OK ? "new" : tc_status_name(status));
}

static const char *refresh(tc_cache *cache, tc_status expected)
{
    const char *news = "";
    assert_status(tc_refresh(cache, note, &news), expected);
    return news;
}

static void remove_entry(const char *path, const char *id)
{
    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    assert_ok(tc_change_remove(change, id));
    commit(change);
}

static const char *cache_with(int tag)
{
    const char *path = new_cache();
    add_probe(path, "k", tag, SIGNATURE);
    return path;
}

static void a_replacement_and_its_rollback_are_picked_up(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    add_probe(path, "other", 1, SIGNATURE);
    tc_cache *cache = view(path);
    const tc_entry *first;
    assert_ok(lookup(cache, "k", ARGS, &first));
    tc_kernel *kernel = load(first, 0);
    assert_runs(dispatch(cache, "other", ARGS), 1);
    assert_string_equal(refresh(cache, TC_OK), "");

    replace_with_probe(path, "k", 2, SIGNATURE);
    assert_runs(dispatch(cache, "k", ARGS), 1);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 2);
    assert_runs(launch(kernel, ARGS), 1);
    assert_string_equal(tc_entry_describe(first)->name, "k");

    assert_ok(tc_rollback(path, "k", TC_ROLLBACK_PREVIOUS, NULL));
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 1);
    assert_ptr_equal(only_entry(cache, "k"), first);

    replace_with_probe(path, "k", 2, SIGNATURE);
    assert_ok(tc_rollback(path, "k", TC_ROLLBACK_PREVIOUS, NULL));
    assert_string_equal(refresh(cache, TC_OK), "");
}

static void names_come_and_go(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    tc_cache *cache = view(path);
    assert_refused(dispatch(cache, "k", ARGS), TC_ERROR_NO_MATCH, "no kernel called");
    const char *id = add_probe(path, "k", 1, SIGNATURE);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 1);
    assert_runs(dispatch(cache, format("@%s", id), ARGS), 1);

    remove_entry(path, id);
    assert_string_equal(refresh(cache, TC_OK), format("@%s: no match;k: no match;", id));
    assert_refused(dispatch(cache, "k", ARGS), TC_ERROR_NO_MATCH, "no kernel called");
    assert_refused(dispatch(cache, format("@%s", id), ARGS), TC_ERROR_NO_MATCH, "no id");
}

static void an_upper_layer_covers_and_uncovers_a_name(void **state)
{
    (void)state;
    const char *upper = scratch_directory();
    tc_cache *cache = view(format("%s:%s", upper, cache_with(1)));
    assert_runs(dispatch(cache, "k", ARGS), 1);
    const char *id = add_probe(upper, "k", 2, SIGNATURE);
    refresh(cache, TC_OK);
    assert_runs(dispatch(cache, "k", ARGS), 2);
    remove_entry(upper, id);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 1);
}

static void a_directory_may_be_replaced_but_not_missing(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, "k", ARGS), 1);
    assert_int_equal(rename(path, scratch_path("old")), 0);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_IO, "nothing was refreshed", path);
    assert_runs(dispatch(cache, "k", "f32[9]"), 1);
    assert_int_equal(rename(cache_with(2), path), 0);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 2);
}

static void an_unmounted_layer_uncovers_nothing(void **state)
{
    (void)state;
    const char *upper = cache_with(2);
    const char *layers = format("%s:%s", upper, cache_with(1));
    tc_cache *serving = view(layers);
    tc_cache *yet_to_ask = view(layers);
    assert_runs(dispatch(serving, "k", ARGS), 2);

    const char *volume = scratch_path("volume");
    assert_int_equal(rename(upper, volume), 0);
    make_directories(upper);
    assert_error(tc_refresh(serving, NULL, NULL), TC_ERROR_IO, "has gone", upper);
    assert_runs(dispatch(serving, "k", ARGS), 2);
    assert_refused(dispatch(yet_to_ask, "k", ARGS), TC_ERROR_IO, "has gone");

    assert_int_equal(rename(volume, upper), 0);
    assert_runs(dispatch(yet_to_ask, "k", ARGS), 2);
}

static void new_measurements_change_the_winner_and_load_nothing_twice(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *one = add_probe(path, "k", 1, SIGNATURE);
    add_timing(path, "k", one, (struct timing){NULL, "host", 8, 100});
    const char *two = add_probe(path, "k", 2, SIGNATURE);
    tc_cache *cache = view_with(path, TC_OPEN_COUNT, NULL, NULL);
    const tc_entry *before;
    assert_ok(lookup(cache, "k", ARGS, &before));
    assert_runs(dispatch(cache, "k", ARGS), 1);

    add_timing(path, "k", two, (struct timing){NULL, "host", 8, 50});
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 2);
    add_timing(path, "k", one, (struct timing){NULL, "host", 8, 25});
    refresh(cache, TC_OK);
    assert_runs(dispatch(cache, "k", ARGS), 1);

    const tc_entry *after;
    assert_ok(lookup(cache, "k", ARGS, &after));
    assert_int_equal(tc_entry_measurement(before, 0)->latency_ns, 100);
    assert_int_equal(tc_entry_measurement(after, 0)->latency_ns, 25);
    assert_ptr_equal(load(after, 0), load(before, 0));

    tc_counters counters = TC_COUNTERS_INIT;
    assert_ok(tc_cache_counters(cache, "k", &counters));
    assert_int_equal(counters.hits, 5);
    assert_int_equal(counters.loads, 2);
    assert_int_equal(counters.launches, 3);
    assert_ok(tc_entry_counters(after, &counters));
    assert_int_equal(counters.launches, 2);
}

static void a_damaged_update_leaves_the_old_code_serving(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    add_probe(path, "other", 1, SIGNATURE);
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, "other", ARGS), 1);
    assert_runs(dispatch(cache, "k", ARGS), 1);
    replace_with_probe(path, "k", 2, SIGNATURE);
    replace_with_probe(path, "other", 3, SIGNATURE);
    const char *binary = stored_binary(path, "k");
    flip_byte(binary, 100);

    assert_string_equal(refresh(cache, TC_ERROR_CORRUPT),
                        format("k: %s;other: new;", tc_status_name(TC_ERROR_CORRUPT)));
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_CORRUPT, "'k' stays as it was", binary);
    assert_runs(dispatch(cache, "k", "f32[9]"), 1);
    assert_runs(dispatch(cache, "other", ARGS), 3);

    flip_byte(binary, 100);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS), 2);
}

static void a_prepared_only_cache_has_no_gap(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, SIGNATURE, "sm_90");
    tc_cache *cache = view_with(path, TC_OPEN_PREPARED_ONLY, NULL, NULL);
    assert_ok(tc_preload(cache, NULL, 0, 0));
    int tag = fresh_tag();
    const tc_kernel_file file = {
        .path = probe_library(tag), .signature = SIGNATURE, .target = "sm_90"};
    publish_file(path, "k", TC_WRITE_REPLACE, file);
    assert_string_equal(refresh(cache, TC_OK), "k: new;");
    assert_runs(dispatch(cache, "k", ARGS " cuda 0"), tag);

    remove_entry(path, chosen_id(cache, "k", ARGS " cuda 0"));
    refresh(cache, TC_OK);
    add_gpu_probe(path, "k", 2, SIGNATURE, "sm_90");
    refresh(cache, TC_OK);
    assert_runs(dispatch(cache, "k", ARGS " cuda 0"), 2);
}

static void code_that_fails_to_start_does_not_replace_prepared_code(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    tc_cache *cache = view_with(path, TC_OPEN_PREPARED_ONLY, NULL, NULL);
    assert_ok(tc_preload(cache, NULL, 0, TC_NO_GPU));
    replace_with_probe(path, "k", fresh_tag(), SIGNATURE);
    probe.init_result = -1;
    refresh(cache, TC_ERROR_KERNEL);
    probe.init_result = 0;
    assert_runs(dispatch(cache, "k", ARGS), 1);
}

/* A cache that has read the name and, if asked, its record, just before their files all go. */
static tc_cache *overtaken_cache(bool has_read_record)
{
    const char *path = cache_with(1);
    tc_cache *cache = view(path);
    if (has_read_record) {
        only_entry(cache, "k");
    } else {
        struct known_name *name;
        assert_ok(cache_resolve(cache, "k", &name));
    }
    replace_with_probe(path, "k", 2, SIGNATURE);
    assert_true(collect_old_revisions(path) > 0);
    return cache;
}

static void a_name_whose_files_were_collected_is_read_again(void **state)
{
    (void)state;
    for (int has_read_record = 0; has_read_record <= 1; has_read_record++) {
        tc_cache *cache = overtaken_cache(has_read_record);
        assert_runs(dispatch(cache, "k", ARGS), 2);
        assert_string_equal(refresh(cache, TC_OK), "k: new;");
        assert_ok(tc_preload(overtaken_cache(has_read_record), NULL, 0, TC_NO_GPU));
    }
    assert_ok(lookup(overtaken_cache(false), "k", ARGS, NULL));
    assert_int_equal(count_entries(overtaken_cache(false), "k"), 1);
    size_t bytes;
    struct call call = call_of(ARGS);
    assert_ok(tc_max_workspace_size(overtaken_cache(false), "k", call.args, call.count, &bytes));
}

static void the_record_of_shapes_goes_on(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    tc_cache *cache = view_with(path, TC_OPEN_RECORD_SHAPES, NULL, NULL);
    assert_runs(dispatch(cache, "k", "f32[11]"), 1);
    replace_with_probe(path, "k", 2, SIGNATURE);
    refresh(cache, TC_OK);
    assert_runs(dispatch(cache, "k", "f32[13]"), 2);
    const char *file = scratch_path("shapes");
    assert_ok(tc_save_shapes(cache, file));
    assert_non_null(strstr(read_file(file, NULL), "[11]"));
    assert_non_null(strstr(read_file(file, NULL), "[13]"));
    assert_error(tc_refresh(NULL, NULL, NULL), TC_ERROR_ARGUMENT, "NULL");
}

static void a_layer_that_was_filled_after_opening_must_stay(void **state)
{
    (void)state;
    const char *hotfix = new_cache();
    make_directories(hotfix);
    const char *layers = format("%s:%s", hotfix, cache_with(1));
    tc_cache *refreshed = view(layers);
    tc_cache *asked_late = view(layers);
    assert_runs(dispatch(refreshed, "k", ARGS), 1);
    add_probe(hotfix, "k", 2, SIGNATURE);
    assert_ok(tc_refresh(refreshed, NULL, NULL));
    assert_runs(dispatch(asked_late, "k", ARGS), 2);

    assert_int_equal(rename(hotfix, scratch_path("volume")), 0);
    make_directories(hotfix);
    assert_error(tc_refresh(refreshed, NULL, NULL), TC_ERROR_IO, "has gone");
    assert_error(tc_refresh(asked_late, NULL, NULL), TC_ERROR_IO, "has gone");
    assert_runs(dispatch(refreshed, "k", ARGS), 2);
    assert_runs(dispatch(asked_late, "k", ARGS), 2);
}

static void code_that_fails_to_start_does_not_replace_dispatched_code(void **state)
{
    (void)state;
    const char *path = cache_with(1);
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, "k", ARGS), 1);
    replace_with_probe(path, "k", fresh_tag(), SIGNATURE);
    probe.init_result = -1;
    refresh(cache, TC_ERROR_KERNEL);
    probe.init_result = 0;
    assert_runs(dispatch(cache, "k", ARGS), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replacement_and_its_rollback_are_picked_up),
        cmocka_unit_test(names_come_and_go),
        cmocka_unit_test(an_upper_layer_covers_and_uncovers_a_name),
        cmocka_unit_test(a_directory_may_be_replaced_but_not_missing),
        cmocka_unit_test(an_unmounted_layer_uncovers_nothing),
        cmocka_unit_test(new_measurements_change_the_winner_and_load_nothing_twice),
        cmocka_unit_test(a_damaged_update_leaves_the_old_code_serving),
        cmocka_unit_test(a_prepared_only_cache_has_no_gap),
        cmocka_unit_test(code_that_fails_to_start_does_not_replace_prepared_code),
        cmocka_unit_test(a_name_whose_files_were_collected_is_read_again),
        cmocka_unit_test(the_record_of_shapes_goes_on),
        cmocka_unit_test(a_layer_that_was_filled_after_opening_must_stay),
        cmocka_unit_test(code_that_fails_to_start_does_not_replace_dispatched_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
