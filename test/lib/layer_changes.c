/* A server's layers are swapped, lose parts, or are copied over. Old code must not come back. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"

enum { BUG = 1, FIX, NEWER };

static const char *cache_with(int tag)
{
    const char *path = new_cache();
    add_probe(path, "k", tag, "");
    return path;
}

static const char *fixed_cache(void)
{
    const char *path = cache_with(BUG);
    replace_with_probe(path, "k", FIX, "");
    return path;
}

static tc_cache *serving(const char *layers, int tag)
{
    tc_cache *cache = view(layers);
    assert_runs(dispatch(cache, "k", ""), tag);
    return cache;
}

static void assert_refresh_gives(tc_cache *cache, int tag)
{
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_runs(dispatch(cache, "k", ""), tag);
}

static void assert_keeps_fix(tc_cache *cache, tc_status status, const char *reason)
{
    assert_error(tc_refresh(cache, NULL, NULL), status, reason);
    assert_runs(dispatch(cache, "k", ""), FIX);
}

static void a_link_is_followed_anew_by_a_refresh_and_only_then(void **state)
{
    (void)state;
    const char *first = cache_with(BUG);
    const char *second = cache_with(FIX);
    add_probe(first, "late", BUG, "");
    add_probe(second, "late", FIX, "");
    const char *current = scratch_path("current");
    point_link(current, first);
    tc_cache *cache = serving(current, BUG);

    point_link(current, second);
    assert_runs(dispatch(cache, "late", ""), BUG);
    assert_refresh_gives(cache, FIX);
    remove_tree(first);
    assert_runs(dispatch(cache, "late", ""), FIX);

    point_link(current, first);
    assert_keeps_fix(cache, TC_ERROR_IO, current);
    point_link(current, scratch_directory());
    assert_keeps_fix(cache, TC_ERROR_IO, "has gone");
    point_link(current, pack_cache(cache_with(NEWER)));
    assert_refresh_gives(cache, NEWER);
}

/* As the kubelet does it: the files are links into ..data, which is itself a link. */
static void mount_version(const char *volume, const char *bundle)
{
    static int version;
    const char *directory = format("%s/..%d", volume, ++version);
    copy_file(bundle, format("%s/k.tcb", directory));
    copy_file(format("%s.minisig", bundle), format("%s/k.tcb.minisig", directory));
    point_link(format("%s/..data", volume), directory);
    if (version > 1) {
        remove_tree(format("%s/..%d", volume, version - 1));
    }
}

static void a_signed_bundle_in_a_config_map_can_be_updated(void **state)
{
    (void)state;
    const char *volume = scratch_directory();
    const char *release = cache_with(BUG);
    const int late_tag = fresh_tag();
    add_probe(release, "late", late_tag, "");
    mount_version(volume, pack_cache(release));
    point_link(format("%s/k.tcb", volume), "..data/k.tcb");
    tc_cache *cache;
    assert_ok(open_trusting(format("%s/k.tcb", volume), public_key("release"), &cache));
    assert_runs(dispatch(cache, "k", ""), BUG);
    const tc_entry *late = only_entry(cache, "late");

    mount_version(volume, pack_cache(release));
    assert_refresh_gives(cache, BUG);
    mount_version(volume, pack_cache(cache_with(FIX)));
    assert_refresh_gives(cache, FIX);
    assert_runs(launch(load(late, 0), ""), late_tag);
    tc_close_cache(cache);
}

static void a_part_of_a_layer_may_not_vanish(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    tc_cache *cache = serving(format("%s:%s", hotfix, cache_with(BUG)), FIX);
    const struct {
        const char *path;
        tc_status status;
    } parts[] = {
        {directory_of_name(hotfix, "k"), TC_ERROR_CORRUPT},
        {format("%s/names", hotfix), TC_ERROR_IO},
        {format("%s/objects", hotfix), TC_ERROR_IO},
        {format("%s/tilecache.json", hotfix), TC_ERROR_CORRUPT},
        {hotfix, TC_ERROR_IO},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *moved = move_away(parts[i].path);
        assert_keeps_fix(cache, parts[i].status, parts[i].path);
        move_back(moved, parts[i].path);
        assert_refresh_gives(cache, FIX);
    }
}

static void a_name_that_is_asked_for_late_notices_too(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    tc_cache *cache = view(format("%s:%s", hotfix, cache_with(BUG)));
    move_away(format("%s/names", hotfix));
    assert_refused(dispatch(cache, "k", ""), TC_ERROR_IO, "names has gone");
}

static void a_server_that_starts_after_the_names_were_lost_notices(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    const char *layers = format("%s:%s", hotfix, cache_with(BUG));
    const char *names = format("%s/names", hotfix);
    const char *moved = move_away(names);
    assert_error(dispatch(view(layers), "k", ""), TC_ERROR_CORRUPT, "names is missing");
    const tc_gc_options all = {.size = sizeof all, .flags = TC_GC_BY_AGE};
    assert_error(tc_gc(hotfix, &all, NULL), TC_ERROR_CORRUPT, "names is missing");
    tc_change *change;
    assert_error(tc_begin_change(hotfix, "other", TC_WRITE_NEW, &change), TC_ERROR_CORRUPT,
                 "names is missing");
    move_back(moved, names);
    serving(layers, FIX);
}

static void what_a_failed_first_change_of_the_first_release_left_is_empty(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    const char *marker = format("%s/tilecache.json", hotfix);
    remove_tree(format("%s/names", hotfix));
    assert_int_equal(unlink(marker), 0);
    copy_file("test/fixtures/format-1/cache/tilecache.json", marker);
    serving(format("%s:%s", hotfix, cache_with(BUG)), BUG);
}

static void a_link_to_a_cache_with_no_names_yet_uncovers_nothing(void **state)
{
    (void)state;
    const char *current = scratch_path("current");
    point_link(current, cache_with(FIX));
    tc_cache *cache = serving(format("%s:%s", current, cache_with(BUG)), FIX);

    const char *next = cache_with(NEWER);
    const char *name = directory_of_name(next, "k");
    const char *moved = scratch_path("moved");
    assert_int_equal(rename(name, moved), 0);
    point_link(current, next);
    assert_keeps_fix(cache, TC_ERROR_IO, "may hold older code");
    assert_int_equal(mkdir(name, 0755), 0);
    assert_keeps_fix(cache, TC_ERROR_IO, "may hold older code");
    assert_int_equal(rename(moved, name), 0);
    assert_refresh_gives(cache, NEWER);
}

static void even_an_empty_layer_may_not_vanish(void **state)
{
    (void)state;
    const char *hotfix = scratch_directory();
    tc_cache *cache = serving(format("%s:%s", hotfix, cache_with(FIX)), FIX);
    move_away(hotfix);
    assert_keeps_fix(cache, TC_ERROR_IO, hotfix);
}

static void lose_revision(const char *path, const char *file)
{
    move_away(file_of_name(path, "k", file));
    move_away(file_of_name(path, "k", "index"));
}

static void a_lost_revision_is_noticed_though_the_index_went_too(void **state)
{
    (void)state;
    const char *path = fixed_cache();
    const char *id = chosen_id(view(path), "k", "");
    tc_cache *cache = serving(path, FIX);
    tc_cache *pinned = view(path);
    assert_runs(dispatch(pinned, format("@%s", id), ""), FIX);
    lose_revision(path, "2.json");
    assert_keeps_fix(cache, TC_ERROR_CORRUPT, "revision 2");
    assert_error(tc_refresh(pinned, NULL, NULL), TC_ERROR_CORRUPT, "revision 2");

    const struct timespec later[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}};
    assert_int_equal(utimensat(AT_FDCWD, format("%s/tilecache.json", path), later, 0), 0);
    assert_refresh_gives(cache, BUG);
}

static void a_lost_removal_is_noticed(void **state)
{
    (void)state;
    const char *hotfix = cache_with(BUG);
    assert_ok(tc_rollback(hotfix, "k", TC_ROLLBACK_PREVIOUS, NULL));
    tc_cache *cache = serving(format("%s:%s", hotfix, cache_with(FIX)), FIX);
    lose_revision(hotfix, "2.json");
    assert_keeps_fix(cache, TC_ERROR_CORRUPT, "revision 2");
}

static void adding_a_lost_name_again_mends_it(void **state)
{
    (void)state;
    const char *path = fixed_cache();
    const struct timespec long_ago[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}};
    assert_int_equal(utimensat(AT_FDCWD, file_of_name(path, "k", "2.json"), long_ago, 0), 0);
    tc_cache *cache = serving(path, FIX);
    move_away(directory_of_name(path, "k"));
    assert_keeps_fix(cache, TC_ERROR_CORRUPT, "entries again");
    add_probe(path, "k", NEWER, "");
    assert_refresh_gives(cache, NEWER);
}

static void a_shorter_history_copied_over_a_longer_is_damage(void **state)
{
    (void)state;
    const char *image = fixed_cache();
    tc_cache *cache = serving(image, FIX);
    copy_over(cache_with(NEWER), image);
    assert_keeps_fix(cache, TC_ERROR_CORRUPT, "copied over each other");
    for (int round = 0; round < 2; round++) {
        assert_refused(dispatch(view(image), "k", ""), TC_ERROR_CORRUPT, "--replace");
        assert_status(verify(image), TC_ERROR_CORRUPT);
        unlink(format("%s/index", directory_of_name(image, "k")));
    }
    replace_with_probe(image, "k", NEWER, "");
    assert_ok(verify(image));
    assert_refresh_gives(cache, NEWER);

    copy_over(cache_with(fresh_tag()), image);
    assert_refused(dispatch(view(image), "k", ""), TC_ERROR_CORRUPT, "copied over each other");
}

static void a_copy_that_skips_existing_files_is_damage(void **state)
{
    (void)state;
    const char *image = cache_with(NEWER);
    shell_output(format("cp -rn '%s/.' '%s' || true", fixed_cache(), image));
    assert_refused(dispatch(view(image), "k", ""), TC_ERROR_CORRUPT, "copied over each other");
}

static void a_copy_that_leaves_one_history_is_sound(void **state)
{
    (void)state;
    const char *image = cache_with(BUG);
    const char *backup = scratch_path("backup");
    copy_tree(image, backup);
    replace_with_probe(image, "k", FIX, "");
    copy_over(backup, image);
    tc_cache *cache = serving(image, FIX);

    const char *longer = cache_with(fresh_tag());
    replace_with_probe(longer, "k", NEWER, "");
    copy_over(longer, image);
    assert_refresh_gives(cache, NEWER);
    assert_ok(verify(image));
}

static void code_for_other_machines_does_not_replace_what_runs(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", FIX, "x: f32[n]", "sm_90");
    tc_cache *cache = view(path);
    assert_runs(dispatch(cache, "k", "f32[4] cuda 0"), FIX);
    const tc_kernel_file file = {
        .path = probe_library(NEWER), .signature = "x: f32[n]", .target = "sm_100a"};
    publish_file(path, "k", TC_WRITE_APPEND, file);
    assert_ok(tc_refresh(cache, NULL, NULL));

    const tc_kernel_file alone = {
        .path = probe_library(BUG), .signature = "x: f32[n]", .target = "sm_100a"};
    publish_file(path, "k", TC_WRITE_REPLACE, alone);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_UNSUPPORTED, "none of its new variants");
    assert_runs(dispatch(cache, "k", "f32[4] cuda 0"), FIX);
}

static void pulling_a_damaged_bundle_again_mends_it(void **state)
{
    (void)state;
    const char *live = pack_cache(cache_with(FIX));
    tc_cache *cache = serving(live, FIX);
    const char *update = pack_cache(cache_with(NEWER));
    copy_file(update, live);
    flip_byte(live, file_size(live) / 2);
    assert_keeps_fix(cache, TC_ERROR_CORRUPT, "altered");
    copy_file(update, live);
    assert_refresh_gives(cache, NEWER);
}

static void pulling_a_damaged_copy_of_the_same_bundle_does_no_harm(void **state)
{
    (void)state;
    const char *live = pack_cache(cache_with(FIX));
    tc_cache *cache = view(live);
    flip_byte(live, file_size(live) / 2);
    assert_refresh_gives(cache, FIX);
}

static void a_bundle_may_be_overwritten_in_place(void **state)
{
    (void)state;
    const int tag = fresh_tag();
    const char *release = cache_with(tag);
    const char *live = pack_cache(release);
    tc_cache *cache = view(live);
    const tc_entry *entry = only_entry(cache, "k");
    add_probe(release, "other", FIX, "");
    shell_output(format("chmod u+w '%s' && cp '%s' '%s'", live, pack_cache(release), live));
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_runs(launch(load(entry, 0), ""), tag);
}

static void listing_a_lost_layer_does_not_take_up_the_one_below(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    tc_cache *cache = view(format("%s:%s", hotfix, cache_with(BUG)));
    const char *const parts[] = {hotfix, format("%s/names", hotfix)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *moved = move_away(parts[i]);
        assert_error(tc_preload(cache, NULL, 0, TC_NO_GPU), TC_ERROR_IO, "has gone");
        assert_refused(dispatch(cache, "k", ""), TC_ERROR_IO, "has gone");
        move_back(moved, parts[i]);
    }
    assert_runs(dispatch(cache, "k", ""), FIX);
}

static void a_layer_that_is_half_copied_uncovers_nothing(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    const char *next = cache_with(NEWER);
    tc_cache *cache = serving(format("%s:%s", hotfix, cache_with(BUG)), FIX);
    move_away(hotfix);
    copy_file(format("%s/tilecache.json", next), format("%s/tilecache.json", hotfix));
    copy_tree(format("%s/objects", next), format("%s/objects", hotfix));
    assert_keeps_fix(cache, TC_ERROR_IO, "names has gone");
    make_directories(format("%s/names", hotfix));
    assert_keeps_fix(cache, TC_ERROR_IO, "may hold older code");
    copy_over(next, hotfix);
    assert_refresh_gives(cache, NEWER);
}

static void a_removal_that_anyone_could_have_made_uncovers_nothing(void **state)
{
    (void)state;
    const char *hotfix = cache_with(FIX);
    tc_cache *cache = serving(format("%s:%s", hotfix, cache_with(BUG)), FIX);
    assert_ok(tc_rollback(hotfix, "k", TC_ROLLBACK_PREVIOUS, NULL));
    assert_int_equal(chmod(directory_of_name(hotfix, "k"), 0777), 0);
    assert_keeps_fix(cache, TC_ERROR_UNTRUSTED, "writable by everyone");
    assert_int_equal(chmod(directory_of_name(hotfix, "k"), 0755), 0);
    assert_refresh_gives(cache, BUG);
}

static void a_stray_file_may_come_and_go_in_an_empty_layer(void **state)
{
    (void)state;
    const char *notes = format("%s/notes.txt", scratch_directory());
    tc_cache *cache = serving(format("%s:%s", dirname(format("%s", notes)), cache_with(FIX)), FIX);
    write_text(notes, "");
    assert_refresh_gives(cache, FIX);
    assert_int_equal(unlink(notes), 0);
    assert_refresh_gives(cache, FIX);
}

static void an_open_bundle_loads_though_its_link_dangles(void **state)
{
    (void)state;
    const char *current = scratch_path("current");
    point_link(current, pack_cache(cache_with(FIX)));
    tc_cache *cache = view(current);
    point_link(current, "nowhere");
    assert_keeps_fix(cache, TC_ERROR_IO, current);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_followed_anew_by_a_refresh_and_only_then),
        cmocka_unit_test(a_signed_bundle_in_a_config_map_can_be_updated),
        cmocka_unit_test(a_part_of_a_layer_may_not_vanish),
        cmocka_unit_test(a_name_that_is_asked_for_late_notices_too),
        cmocka_unit_test(a_server_that_starts_after_the_names_were_lost_notices),
        cmocka_unit_test(what_a_failed_first_change_of_the_first_release_left_is_empty),
        cmocka_unit_test(a_link_to_a_cache_with_no_names_yet_uncovers_nothing),
        cmocka_unit_test(even_an_empty_layer_may_not_vanish),
        cmocka_unit_test(a_lost_revision_is_noticed_though_the_index_went_too),
        cmocka_unit_test(a_lost_removal_is_noticed),
        cmocka_unit_test(adding_a_lost_name_again_mends_it),
        cmocka_unit_test(a_shorter_history_copied_over_a_longer_is_damage),
        cmocka_unit_test(a_copy_that_skips_existing_files_is_damage),
        cmocka_unit_test(a_copy_that_leaves_one_history_is_sound),
        cmocka_unit_test(code_for_other_machines_does_not_replace_what_runs),
        cmocka_unit_test(pulling_a_damaged_bundle_again_mends_it),
        cmocka_unit_test(pulling_a_damaged_copy_of_the_same_bundle_does_no_harm),
        cmocka_unit_test(a_bundle_may_be_overwritten_in_place),
        cmocka_unit_test(listing_a_lost_layer_does_not_take_up_the_one_below),
        cmocka_unit_test(a_layer_that_is_half_copied_uncovers_nothing),
        cmocka_unit_test(a_removal_that_anyone_could_have_made_uncovers_nothing),
        cmocka_unit_test(a_stray_file_may_come_and_go_in_an_empty_layer),
        cmocka_unit_test(an_open_bundle_loads_though_its_link_dangles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
