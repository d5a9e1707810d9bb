/* Damage to any file of a cache is named, runs nothing, and can be mended. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"

#define VECTOR "x: f32[n]"

enum { PAGE_SIZE = 4096, OLD_TAG = 1, NEW_TAG };

static tc_status run_k(const char *path)
{
    tc_cache *cache = open_cache(path);
    tc_status status = dispatch(cache, "k", "f32[4]");
    tc_close_cache(cache);
    return status;
}

static void assert_corrupt_until_added_again(const char *path, const char *damaged_file)
{
    assert_refused(run_k(path), TC_ERROR_CORRUPT, damaged_file, "again");
    assert_error(verify(path), TC_ERROR_CORRUPT, damaged_file);
    add_probe(path, "k", OLD_TAG, VECTOR);
    assert_ok(verify(path));
    assert_runs(run_k(path), OLD_TAG);
}

static void a_library_cut_short_at_any_page(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", OLD_TAG, VECTOR);
    const char *library = stored_binary(path, "k");
    for (size_t size = 0; size < file_size(library); size += PAGE_SIZE) {
        truncate_file(library, size);
        assert_corrupt_until_added_again(path, library);
    }
}

static void flip_in_place(int fd, size_t offset)
{
    unsigned char byte = 0;
    assert_int_equal(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= 1U;
    assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

/* The code has never been loaded, so that a flip which got past would reach dlopen. */
static void any_byte_of_a_library_flipped(void **state)
{
    (void)state;
    const char *path = new_cache();
    const int tag = fresh_tag();
    add_probe(path, "k", tag, VECTOR);
    const tc_entry *entry = only_entry(view(path), "k");
    const char *library = stored_binary(path, "k");
    const size_t size = file_size(library);
    assert_int_equal(chmod(library, 0644), 0);
    int fd = open(library, O_RDWR | O_CLOEXEC);
    for (size_t offset = 0; offset < size; offset++) {
        flip_in_place(fd, offset);
        assert_status(try_load(entry, 0), TC_ERROR_CORRUPT);
        flip_in_place(fd, offset);
    }
    flip_in_place(fd, 0);
    close(fd);
    add_probe(path, "k", tag, VECTOR);
    assert_runs(launch(load(entry, 0), "f32[4]"), tag);
}

static void any_object_flipped_or_deleted(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", OLD_TAG, VECTOR);
    const char **objects = find_files(format("%s/objects/*/*", path));
    assert_non_null(objects[1]);
    for (size_t i = 0; objects[i]; i++) {
        const char *copy = scratch_path("copy");
        const char *object = format("%s%s", copy, objects[i] + strlen(path));
        copy_tree(path, copy);
        flip_byte(object, file_size(object) / 2);
        assert_corrupt_until_added_again(copy, object);

        copy = scratch_path("copy");
        object = format("%s%s", copy, objects[i] + strlen(path));
        copy_tree(path, copy);
        remove_tree(object);
        assert_corrupt_until_added_again(copy, object);
    }
}

static const char *cache_with_a_bug_fix(void)
{
    const char *path = new_cache();
    add_probe(path, "k", OLD_TAG, VECTOR);
    replace_with_probe(path, "k", NEW_TAG, VECTOR);
    return path;
}

static void any_byte_of_a_revision_flipped(void **state)
{
    (void)state;
    const char *path = cache_with_a_bug_fix();
    const char *revision = file_of_name(path, "k", "2.json");
    remove_tree(file_of_name(path, "k", "index"));
    size_t size;
    const char *intact = read_file(revision, &size);
    for (size_t offset = 0; offset < size; offset++) {
        flip_byte(revision, offset);
        assert_refused(run_k(path), TC_ERROR_CORRUPT, revision, "--replace");
        write_file(revision, intact, size);
    }
    assert_runs(run_k(path), NEW_TAG);
}

static void a_damaged_revision_can_be_replaced_or_rolled_back(void **state)
{
    (void)state;
    const char *paths[] = {cache_with_a_bug_fix(), cache_with_a_bug_fix()};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        truncate_file(file_of_name(paths[i], "k", "2.json"), 100);
        assert_error(verify(paths[i]), TC_ERROR_CORRUPT, "2.json");
    }
    replace_with_probe(paths[0], "k", NEW_TAG, VECTOR);
    assert_ok(verify(paths[0]));
    assert_runs(run_k(paths[0]), NEW_TAG);

    assert_ok(tc_rollback(paths[1], "k", TC_ROLLBACK_PREVIOUS, NULL));
    assert_ok(verify(paths[1]));
    assert_runs(run_k(paths[1]), OLD_TAG);
}

static tc_status ignore_entry(const tc_entry *entry, void *context)
{
    (void)entry;
    (void)context;
    return TC_OK;
}

static void a_damaged_name_never_uncovers_a_lower_layer(void **state)
{
    (void)state;
    const char *upper = cache_with_a_bug_fix();
    const char *lower = new_cache();
    add_probe(lower, "k", OLD_TAG, VECTOR);
    truncate_file(file_of_name(upper, "k", "2.json"), 0);

    tc_cache *cache = view(format("%s:%s", upper, lower));
    assert_error(tc_list(cache, NULL, ignore_entry, NULL), TC_ERROR_CORRUPT, "2.json");
    assert_refused(dispatch(cache, "k", "f32[4]"), TC_ERROR_CORRUPT, "2.json");
}

static void no_index_changes_an_answer(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *stranger = new_cache();
    const char *stale = scratch_path("index");
    add_probe(path, "k", OLD_TAG, VECTOR);
    const char *index = file_of_name(path, "k", "index");
    copy_file(index, stale);
    add_probe(path, "k", NEW_TAG, "x: f32[4]");
    add_probe(stranger, "k", OLD_TAG, "x: f32[4]");
    add_probe(stranger, "k", OLD_TAG, VECTOR);

    for (size_t offset = 0; offset < file_size(index); offset += 7) {
        size_t size;
        const char *intact = read_file(index, &size);
        flip_byte(index, offset);
        assert_runs(run_k(path), NEW_TAG);
        write_file(index, intact, size);
    }
    copy_file(stale, index);
    assert_runs(run_k(path), NEW_TAG);
    copy_file(file_of_name(stranger, "k", "index"), index);
    assert_runs(run_k(path), NEW_TAG);
    remove_tree(index);
    assert_runs(run_k(path), NEW_TAG);
}

static void a_lost_newest_revision_does_not_bring_old_code_back(void **state)
{
    (void)state;
    const char *path = cache_with_a_bug_fix();
    remove_tree(file_of_name(path, "k", "2.json"));
    assert_refused(run_k(path), TC_ERROR_CORRUPT, "revision 2", "is missing");
    assert_error(verify(path), TC_ERROR_CORRUPT, "revision 2", "is missing");

    const tc_gc_options all = {sizeof all, TC_GC_BY_AGE, .max_age = 0};
    assert_error(tc_gc(path, &all, NULL), TC_ERROR_CORRUPT, "revision 2");

    const char *lower = new_cache();
    add_probe(lower, "k", OLD_TAG, VECTOR);
    remove_tree(file_of_name(path, "k", "1.json"));
    assert_refused(run_k(format("%s:%s", path, lower)), TC_ERROR_CORRUPT, "revision 2");

    replace_with_probe(path, "k", NEW_TAG, VECTOR);
    assert_ok(verify(path));
    assert_runs(run_k(path), NEW_TAG);
}

static void revisions_of_two_caches_do_not_mix(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *other = new_cache();
    add_probe(path, "k", OLD_TAG, VECTOR);
    add_probe(other, "k", NEW_TAG, VECTOR);
    add_probe(other, "k", NEW_TAG, "x: f16[n]");
    copy_file(file_of_name(other, "k", "2.json"),
              format("%s/2.json", find_file(format("%s/names/*", path))));
    assert_refused(run_k(path), TC_ERROR_CORRUPT, "copied over each other");
}

static void a_format_that_we_do_not_know_is_left_untouched(void **state)
{
    (void)state;
    static const struct {
        const char *marker;
        tc_status status;
        const char *cause;
        const char *remedy;
    } cases[] = {
        {"{\"format\": \"tilecache\", \"version\": 2}", TC_ERROR_UNSUPPORTED, "version 2",
         "upgrade"},
        {"{\"format\": \"tilecache\", \"version\": 1, \"requires\": [\"zstd\"]}",
         TC_ERROR_UNSUPPORTED, "'zstd'", "upgrade"},
        {"{\"format\": \"tile", TC_ERROR_CORRUPT, "tilecache.json", "copy that file"},
        {NULL, TC_ERROR_CORRUPT, "tilecache.json is missing", "copy that file"},
    };
    const char *path = cache_with_a_bug_fix();
    const char *marker = format("%s/tilecache.json", path);
    const tc_kernel_file file = {.path = probe_library(OLD_TAG), .signature = VECTOR};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        remove_tree(marker);
        if (cases[i].marker) {
            write_text(marker, cases[i].marker);
        }
        const char *before = snapshot_tree(path);
        tc_cache *cache;
        assert_error(tc_open_cache(path, NULL, &cache), cases[i].status, cases[i].cause,
                     cases[i].remedy);
        assert_status(try_publish(path, "k", TC_WRITE_REPLACE, file, NULL), cases[i].status);
        assert_status(tc_rollback(path, "k", TC_ROLLBACK_PREVIOUS, NULL), cases[i].status);
        assert_string_equal(snapshot_tree(path), before);
    }
    write_text(marker, "{\"format\": \"tilecache\", \"version\": 1, \"added later\": true}");
    assert_runs(run_k(path), NEW_TAG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_cut_short_at_any_page),
        cmocka_unit_test(any_byte_of_a_library_flipped),
        cmocka_unit_test(any_object_flipped_or_deleted),
        cmocka_unit_test(any_byte_of_a_revision_flipped),
        cmocka_unit_test(a_damaged_revision_can_be_replaced_or_rolled_back),
        cmocka_unit_test(a_damaged_name_never_uncovers_a_lower_layer),
        cmocka_unit_test(no_index_changes_an_answer),
        cmocka_unit_test(a_lost_newest_revision_does_not_bring_old_code_back),
        cmocka_unit_test(revisions_of_two_caches_do_not_mix),
        cmocka_unit_test(a_format_that_we_do_not_know_is_left_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
