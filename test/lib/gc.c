/* What a collector takes, in what order, and what it must leave. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "lib/harness/harness.h"

#include "base/os_tree.h"

#define VECTOR "x: f32[n]"

enum { HOUR = 3600, DAY = 24 * HOUR, JUNK_SIZE = 1000 };

/* What the latest collection reported, such as "builds;revision k 1;entry k;". */
static const char *collected;
static tc_gc_result sizes;

static void note_item(const tc_gc_item *item, void *context)
{
    (void)context;
    collected =
        format("%s%s%s%s;", collected, item->kind, item->name ? format(" %s", item->name) : "",
               item->revision ? format(" %d", (int)item->revision) : "");
}

static tc_status collect(const char *path, tc_gc_options options)
{
    collected = "";
    options.size = sizeof options;
    options.visit = note_item;
    return tc_gc(path, &options, &sizes);
}

static tc_status shrink(const char *path, uint64_t size, uint32_t flags)
{
    return collect(path, (tc_gc_options){.flags = TC_GC_BY_SIZE | flags, .max_size = size});
}

static uint64_t size_of(const char *path)
{
    const char *files = format("find '%s' -type f -exec cat {} + | wc -c", path);
    return strtoull(shell_output(files), NULL, 10);
}

static const char *add_junk(const char *path, const char *file, int age)
{
    const char *junk = format("%s/%s", path, file);
    const struct timeval times[] = {{.tv_sec = time(NULL) - age}, {.tv_sec = time(NULL) - age}};
    write_file(junk, scratch_memory(JUNK_SIZE), JUNK_SIZE);
    assert_int_equal(utimes(junk, times), 0);
    return junk;
}

/* Revision N of "k" holds the probe with tag N. */
static const char *cache_with_revisions(int count)
{
    const char *path = new_cache();
    for (int tag = 1; tag <= count; tag++) {
        replace_with_probe(path, "k", tag, VECTOR);
    }
    return path;
}

static const char *cache_with_everything(void)
{
    const char *path = cache_with_revisions(3);
    add_junk(path, ".staging/dead", DAY);
    add_junk(path, ".tuning/builds/a.so", 0);
    add_junk(path, "objects/ab/ab000000000000000000000000000000", 0);
    return path;
}

static void things_go_in_order_and_no_more_than_needed(void **state)
{
    (void)state;
    static const char *const order[] = {"leftover;", "builds;", "unused;", "revision k 1;",
                                        "revision k 2;"};
    const char *path = cache_with_everything();
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        uint64_t before = size_of(path);
        assert_ok(shrink(path, before - 1, 0));
        assert_string_equal(collected, order[i]);
        assert_int_equal(sizes.size_before, before);
        assert_int_equal(sizes.size_after, size_of(path));
    }
    assert_error(shrink(path, size_of(path) - 1, 0), TC_ERROR_NO_MATCH, "budget", "TC_GC_EVICT");
    assert_string_equal(collected, "");
    assert_runs(dispatch(view(path), "k", "f32[4]"), 3);
}

static void a_dry_run_foretells_and_writes_nothing(void **state)
{
    (void)state;
    const char *path = cache_with_everything();
    const char *before = snapshot_tree(path);
    assert_error(shrink(path, 0, TC_GC_EVICT | TC_GC_DRY_RUN), TC_ERROR_NO_MATCH, "would");
    assert_string_equal(snapshot_tree(path), before);
    const char *foretold = collected;
    assert_error(shrink(path, 0, TC_GC_EVICT), TC_ERROR_NO_MATCH, "histories");
    assert_string_equal(collected, foretold);
    assert_string_equal(collected, "leftover;builds;unused;revision k 1;revision k 2;entry k;");
    assert_null(find_files(format("%s/objects/*/*", path))[0]);
}

static void age_alone_takes_only_what_is_old(void **state)
{
    (void)state;
    const char *path = cache_with_revisions(2);
    const char *fresh = add_junk(path, ".staging/fresh", 0);
    const char *foreign = add_junk(path, "objects/ab/notes.txt", 3 * DAY);
    add_junk(path, ".tuning/a.so", 2 * DAY);
    assert_ok(collect(path, (tc_gc_options){.flags = TC_GC_BY_AGE, .max_age = 3L * DAY}));
    assert_string_equal(collected, "");
    assert_ok(collect(path, (tc_gc_options){.flags = TC_GC_BY_AGE | TC_GC_EVICT, .max_age = DAY}));
    assert_string_equal(collected, "builds;");
    assert_ok(collect(path, (tc_gc_options){.flags = TC_GC_BY_AGE}));
    assert_string_equal(collected, "revision k 1;");
    assert_true(file_exists(fresh) && file_exists(foreign));
}

static void recent_revisions_can_be_spared(void **state)
{
    (void)state;
    const char *path = cache_with_revisions(2);
    assert_error(collect(path, (tc_gc_options){.flags = TC_GC_BY_SIZE, .keep_age = HOUR}),
                 TC_ERROR_NO_MATCH, "keep_age");
    assert_ok(tc_rollback(path, "k", 1, NULL));
    assert_runs(dispatch(view(path), "k", "f32[4]"), 1);
}

static void a_collected_revision_is_refused_and_keeps_its_number(void **state)
{
    (void)state;
    const char *path = cache_with_revisions(3);
    int64_t revision;
    assert_ok(shrink(path, size_of(path) - 1, 0));
    assert_error(tc_rollback(path, "k", 1, NULL), TC_ERROR_NO_MATCH, "revision 1", "collected");
    assert_runs(dispatch(view(path), "k", "f32[4]"), 3);
    assert_ok(tc_rollback(path, "k", 2, &revision));
    assert_int_equal(revision, 4);

    /* Revision 2 is older than 3, but its files are current again. */
    assert_ok(shrink(path, size_of(path) - 1, 0));
    assert_string_equal(collected, "revision k 3;");
    assert_runs(dispatch(view(path), "k", "f32[4]"), 2);
}

static void eviction_takes_the_oldest_and_spares_shared_code(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "old", 1, VECTOR);
    usleep(20000); /* past the file system's tick, so that the ages differ */
    add_probe(path, "new", 1, "x: f16[n]");
    add_probe(path, "new", 2, VECTOR);
    assert_ok(shrink(path, size_of(path) - 1, TC_GC_EVICT | TC_GC_DRY_RUN));
    assert_string_equal(collected, "entry old;");

    uint64_t budget = size_of(path) - file_size(probe_library(1)) / 2;
    assert_ok(shrink(path, budget, TC_GC_EVICT));
    assert_true(size_of(path) <= budget);
    assert_ok(verify(path));
    assert_int_equal(count_entries(view(path), NULL), 1);
}

static void builds_stay_while_they_are_locked(void **state)
{
    (void)state;
    const char *path = cache_with_revisions(1);
    const char *build = add_junk(path, ".tuning/a.so", DAY);
    const char *outside = add_junk(scratch_directory(), "outside/file", DAY);
    assert_int_equal(symlink(format("%s/..", outside), format("%s/.tuning/up", path)), 0);
    assert_int_equal(symlink(outside, format("%s/.tuning/link", path)), 0);
    int fd = open(format("%s/.tuning/lock", path), O_RDWR | O_CREAT, 0644);
    assert_int_equal(flock(fd, LOCK_SH), 0);
    assert_error(shrink(path, 0, 0), TC_ERROR_NO_MATCH, "1000 are in use");
    assert_status(shrink(path, size_of(path) - 1, TC_GC_EVICT), TC_ERROR_NO_MATCH);
    assert_string_equal(collected, "");
    assert_true(file_exists(build));
    close(fd);
    assert_ok(shrink(path, size_of(path) - 1, 0));
    assert_false(file_exists(build));
    assert_true(file_exists(outside));
}

static void take_lock(void *path)
{
    int fd;
    alarm(60);
    assert_ok(os_lock(path, LOCK_TO_USE, &fd));
}

static void a_pipe_in_place_of_the_lock_blocks_nobody(void **state)
{
    (void)state;
    const char *path = scratch_path(WORK_LOCK);
    assert_int_equal(mkfifo(path, 0600), 0);
    run_in_child(take_lock, (void *)path);
}

static void nothing_is_deleted_through_a_link(void **state)
{
    (void)state;
    static const char *const directories[] = {".staging", ".pins", ".tuning", ".tuning.old"};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        const char *path = cache_with_revisions(1);
        const char *elsewhere = scratch_directory();
        const char *file = add_junk(elsewhere, "thesis.tex", DAY);
        const char *link = format("%s/%s", path, directories[i]);
        rmdir(link); /* if a writer has made it */
        assert_int_equal(symlink(elsewhere, link), 0);
        assert_ok(collect(path, (tc_gc_options){.flags = TC_GC_BY_AGE}));
        assert_true(file_exists(file));
    }
}

static void an_unreadable_name_loses_no_object(void **state)
{
    (void)state;
    for (int damage = 0; damage < 3; damage++) {
        const char *path = cache_with_revisions(2);
        const char *revision = find_file(format("%s/names/*/2.json", path));
        if (damage == 0) {
            flip_byte(revision, file_size(revision) / 2);
        } else if (damage == 1) {
            remove_tree(revision);
        } else {
            shell_output(format("grep -rl xxh128 '%s/objects' | xargs rm", path));
        }
        const char *before = snapshot_tree(path);
        assert_error(shrink(path, 0, TC_GC_EVICT), TC_ERROR_CORRUPT, "--repair");
        assert_string_equal(snapshot_tree(path), before);
    }
}

static tc_change *store_without_committing(const char *path, int tag)
{
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = probe_library(tag);
    file.signature = VECTOR;
    tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
    assert_ok(tc_change_add_file(change, &file, NULL));
    return change;
}

static void an_open_change_keeps_its_files_or_fails_whole(void **state)
{
    (void)state;
    const char *path = cache_with_revisions(1);
    tc_change *change = store_without_committing(path, 2);
    assert_error(shrink(path, 0, 0), TC_ERROR_NO_MATCH, "in use by a writer");
    commit(change);
    assert_null(find_files(format("%s/.pins/*", path))[0]);

    change = store_without_committing(path, 3);
    shell_output(format("touch -d '2 hours ago' '%s'/.pins/*", path));
    assert_status(shrink(path, 0, 0), TC_ERROR_NO_MATCH);
    assert_error(tc_commit_change(change, NULL), TC_ERROR_CORRUPT, "missing", "again");
    tc_free_change(change);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 2);
}

static void objects_that_are_aside_are_read_and_put_back(void **state)
{
    (void)state;
    const char *path = new_cache();
    int tag = fresh_tag();
    add_probe(path, "k", tag, VECTOR);
    for (const char **file = find_files(format("%s/objects/*/*", path)); *file; file++) {
        assert_int_equal(rename(*file, format("%s.aside-1", *file)), 0);
    }
    assert_runs(dispatch(view(path), "k", "f32[4]"), tag);
    assert_ok(collect(path, (tc_gc_options){0}));
    assert_null(find_files(format("%s/objects/*/*.aside*", path))[0]);
    assert_ok(verify(path));
}

static void ten_budgets_pass_beside_a_live_reader(void **state)
{
    (void)state;
    enum { KERNELS_IN_BUDGET = 6 };
    const char *path = cache_with_revisions(1);
    uint64_t budget = KERNELS_IN_BUDGET * file_size(probe_library(1));
    int steady_tag = fresh_tag();
    add_probe(path, "steady", steady_tag, VECTOR);
    tc_cache *reader = view(path);
    assert_runs(dispatch(reader, "k", "f32[4]"), 1);
    for (int tag = 2; tag <= 10 * KERNELS_IN_BUDGET + 1; tag++) {
        replace_with_probe(path, "k", tag, VECTOR);
        assert_ok(shrink(path, budget, 0));
        assert_runs(dispatch(reader, "k", "f32[4]"), 1);
    }
    assert_true(size_of(path) <= budget);
    assert_runs(dispatch(reader, "steady", "f32[4]"), steady_tag);
    assert_runs(dispatch(view(path), "k", "f32[4]"), 10 * KERNELS_IN_BUDGET + 1);
}

static void bad_requests_touch_nothing(void **state)
{
    (void)state;
    const char *other = scratch_directory();
    const char *file = add_junk(other, ".tuning/a.so", DAY);
    add_junk(other, "thesis.tex", DAY);
    assert_error(shrink(other, 0, 0), TC_ERROR_ARGUMENT, "not a cache of ours");
    assert_true(file_exists(file));
    assert_error(shrink(scratch_path("typo"), 0, 0), TC_ERROR_IO, "typo");
    assert_error(tc_gc(other, NULL, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(shrink(other, 0, 0x100), TC_ERROR_UNSUPPORTED, "a flag");
    assert_error(collect(other, (tc_gc_options){.max_age = -1}), TC_ERROR_ARGUMENT, "negative");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(things_go_in_order_and_no_more_than_needed),
        cmocka_unit_test(a_dry_run_foretells_and_writes_nothing),
        cmocka_unit_test(age_alone_takes_only_what_is_old),
        cmocka_unit_test(recent_revisions_can_be_spared),
        cmocka_unit_test(a_collected_revision_is_refused_and_keeps_its_number),
        cmocka_unit_test(eviction_takes_the_oldest_and_spares_shared_code),
        cmocka_unit_test(builds_stay_while_they_are_locked),
        cmocka_unit_test(a_pipe_in_place_of_the_lock_blocks_nobody),
        cmocka_unit_test(nothing_is_deleted_through_a_link),
        cmocka_unit_test(an_unreadable_name_loses_no_object),
        cmocka_unit_test(an_open_change_keeps_its_files_or_fails_whole),
        cmocka_unit_test(objects_that_are_aside_are_read_and_put_back),
        cmocka_unit_test(ten_budgets_pass_beside_a_live_reader),
        cmocka_unit_test(bad_requests_touch_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
