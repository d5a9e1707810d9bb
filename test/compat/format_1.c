/* A cache and a bundle of format 1, as the first release wrote them, must open whole for ever. */
#include <string.h>

#include "compat/sample/sample.h"
#include "compat/support/facts.h"
#include "lib/harness/harness.h"
#include "support/bundles.h"

#define SAMPLE "test/fixtures/format-1"

static const char *const names[] = {SAMPLE_NAMES};

/* Copies, so that the checkout's permissions do not matter and the sample cannot be changed. */
static const char *cache_copy(void)
{
    const char *path = new_cache();
    copy_tree(SAMPLE "/cache", path);
    shell_output(format("chmod -R go-w '%s'", path));
    return path;
}

static const char *bundle_copy(void)
{
    const char *path = scratch_path("bundle.tcb");
    copy_file(SAMPLE "/bundle.tcb", path);
    copy_file(SAMPLE "/bundle.tcb.minisig", format("%s.minisig", path));
    return path;
}

static void assert_whole(const char *path)
{
    assert_ok(verify(path));
    assert_string_equal(entry_facts(view(path), true), read_file(SAMPLE "/entries.txt", NULL));
}

static void assert_like_the_cache(tc_cache *cache)
{
    assert_ok(tc_verify(cache, NULL, NULL));
    assert_string_equal(entry_facts(cache, false), entry_facts(view(cache_copy()), false));
}

static void the_cache_holds_what_it_held(void **state)
{
    (void)state;
    const char *path = cache_copy();
    const char *before = snapshot_tree(path);
    assert_whole(path);
    assert_string_equal(history_facts(view(path), names), read_file(SAMPLE "/history.txt", NULL));
    assert_string_equal(snapshot_tree(path), before);

    shell_output(format("rm '%s'/names/*/index", path));
    assert_whole(path);
}

static void the_bundle_holds_the_same_and_its_signature_stands(void **state)
{
    (void)state;
    tc_cache *bundle;
    assert_ok(open_trusting(bundle_copy(), public_key("release"), &bundle));
    assert_like_the_cache(bundle);
    tc_close_cache(bundle);
}

static const char *config_chosen(const char *path, const char *args)
{
    const tc_entry *entry;
    assert_ok(lookup(view_with(path, 0, "sm_90", "NVIDIA H200"), "tuned", args, &entry));
    return tc_entry_describe(entry)->config;
}

static void measurements_still_decide(void **state)
{
    (void)state;
    const char *paths[] = {cache_copy(), bundle_copy()};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_contains(config_chosen(paths[i], "f32[32] cuda 0, none"), "64");
        assert_contains(config_chosen(paths[i], "f32[50000] cuda 0, none"), "128");
        assert_status(lookup(view(paths[i]), "removed", "f32[4], none", NULL), TC_ERROR_NO_MATCH);
    }
}

static int factor_of_scale(const char *path, int n)
{
    struct call call = call_of(format("f32[%d], f32[%d]", n, n));
    *(float *)memory_of(call, 0) = 1;
    assert_ok(tc_dispatch(view(path), "scale", call.args, call.count, NULL));
    return (int)*(float *)memory_of(call, 1);
}

static void require_the_samples_cpu(void)
{
#ifndef __x86_64__
    skip_because("the sample's host code is for x86-64");
#endif
}

static const char *launches_of(const char *path, const char *name, const char *types,
                               const char *args)
{
    const tc_entry *entry;
    assert_ok(lookup(view(path), name, args, &entry));
    assert_ok(launch_recorded(load(entry, 0), types, args));
    return recorded_launches();
}

static void every_abi_still_launches(void **state)
{
    (void)state;
    require_the_samples_cpu();
    const char *paths[] = {cache_copy(), bundle_copy()};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_int_equal(factor_of_scale(paths[i], 8), FIXED);
        assert_int_equal(factor_of_scale(paths[i], 4), FIXED_FOR_FOUR);
        assert_string_equal(launches_of(paths[i], "tuned", "ppi", "f32[80] cuda 0, f32[80] cuda 0"),
                            "scale [2, 1, 1] [64, 1, 1] 0 (a, b, 80)");
        assert_string_equal(launches_of(paths[i], "ffi", "p", "f32[6] cuda 0"),
                            "k [6, 1, 1] [1, 1, 1] 0 (a)");
    }
}

static void its_history_can_be_rolled_back_and_added_to(void **state)
{
    (void)state;
    require_the_samples_cpu();
    const char *path = cache_copy();
    assert_ok(tc_rollback(path, "scale", TC_ROLLBACK_PREVIOUS, NULL));
    assert_int_equal(factor_of_scale(path, 4), FIXED);
    assert_ok(tc_rollback(path, "scale", 4, NULL));
    assert_int_equal(factor_of_scale(path, 4), REGRETTED);
    assert_ok(tc_rollback(path, "scale", 1, NULL));
    assert_int_equal(factor_of_scale(path, 4), BUGGY);

    publish(path, "scale", scale_kernel(7), SCALE_SIGNATURE " where n == 2");
    assert_int_equal(factor_of_scale(path, 2), 7);
    assert_ok(verify(path));
}

static void upkeep_takes_nothing_current(void **state)
{
    (void)state;
    const char *path = cache_copy();
    assert_ok(tc_repair(path, NULL, NULL));
    assert_true(collect_old_revisions(path) > 0);
    assert_whole(path);
}

static void copies_keep_their_ids(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (const tc_entry **entry = list_entries(view(bundle_copy()), NULL); *entry; entry++) {
        const tc_entry_info *info = tc_entry_describe(*entry);
        char id[TC_ID_SIZE];
        tc_change *change = begin_change(path, info->name, TC_WRITE_APPEND);
        assert_ok(tc_change_add_entry(change, *entry, NULL, id));
        assert_string_equal(id, info->id);
        if (info->is_default) {
            assert_ok(tc_change_set_default(change, id));
        }
        commit(change);
    }
    assert_like_the_cache(view(path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cache_holds_what_it_held),
        cmocka_unit_test(the_bundle_holds_the_same_and_its_signature_stands),
        cmocka_unit_test(measurements_still_decide),
        cmocka_unit_test(every_abi_still_launches),
        cmocka_unit_test(its_history_can_be_rolled_back_and_added_to),
        cmocka_unit_test(upkeep_takes_nothing_current),
        cmocka_unit_test(copies_keep_their_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
