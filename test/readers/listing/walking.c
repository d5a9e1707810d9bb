/* Finding the entries in a tree, and the cost of it. The library's calls pass through here. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "readers/listing/support/fixture.h"
#include "readers/listing/support/survey.h"

#define NEWEST "tilelang-0.1.16-cython"
#define OLDEST "tilelang-0.1.4-cython"

static size_t call_count;

/* A directory that is deleted once so many more calls have named it. */
static struct {
    const char *directory;
    size_t calls_left;
} doomed;

static void count_call(const char *path)
{
    call_count++;
    const char *directory = doomed.directory;
    if (directory && strstr(path, directory) && doomed.calls_left-- == 0) {
        doomed.directory = NULL;
        remove_tree(directory);
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_open(const char *path, int flags, mode_t mode);
int __wrap_open(const char *path, int flags, mode_t mode);
int __real_stat(const char *path, struct stat *info);
int __wrap_stat(const char *path, struct stat *info);
struct dirent *__real_readdir(DIR *stream);
struct dirent *__wrap_readdir(DIR *stream);

int __wrap_open(const char *path, int flags, mode_t mode)
{
    count_call(path);
    return __real_open(path, flags, mode);
}

int __wrap_stat(const char *path, struct stat *info)
{
    count_call(path);
    return __real_stat(path, info);
}

struct dirent *__wrap_readdir(DIR *stream)
{
    call_count++;
    return __real_readdir(stream);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const char *key_name(const char *directory)
{
    return format("@%s", basename(directory));
}

/* Puts more entries beside one, as links to it. */
static void crowd(const char *directory, int first, int end)
{
    for (int i = first; i < end; i++) {
        assert_int_equal(symlink(directory, format("%s/../%064d", directory, i)), 0);
    }
}

/* To open the cache and list a name. */
static size_t count_calls(const char *cache, const char *name, tc_status expected)
{
    call_count = 0;
    assert_status(try_listing(cache, name), expected);
    return call_count;
}

static void assert_key_costs_the_same_in_a_crowd(const char *cache, const char *directory)
{
    crowd(directory, 0, 2);
    size_t among_few = count_calls(cache, key_name(directory), TC_OK);
    assert_in_range(among_few, 1, 60);
    crowd(directory, 2, 100);
    /* Opening reads the first two names of the root, and may meet "." and ".." on the way. */
    assert_in_range(count_calls(cache, key_name(directory), TC_OK), 1, among_few + 2);
}

static void a_key_is_found_without_listing_entries(void **state)
{
    (void)state;
    for (const char *const *layout = layouts; *layout; layout++) {
        const char *cache = copy_two_entries(*layout);
        assert_key_costs_the_same_in_a_crowd(cache, directory_named(cache, "affine"));
    }
}

static void so_is_a_key_of_the_autotuner(void **state)
{
    (void)state;
    const char *cache = copy_fixture("extras");
    assert_key_costs_the_same_in_a_crowd(cache, find_file(format("%s/*/*/autotuner/*", cache)));

    const char *flat = copy_two_entries("tilelang-0.1.6.post2-cython");
    const char *plain = directory_named(flat, "affine");
    const char *tuned = format("%s/autotuner/%064d", flat, 7777);
    make_directories(format("%s/autotuner", flat));
    copy_tree(plain, tuned);
    crowd(plain, 0, 100);
    assert_key_costs_the_same_in_a_crowd(flat, tuned);
}

static void a_missing_key_lists_no_folder(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    const char *absent = format("@%064d", 7777);
    size_t among_few = count_calls(cache, absent, TC_ERROR_NO_MATCH);
    crowd(directory_named(cache, "affine"), 0, 100);
    assert_int_equal(count_calls(cache, absent, TC_ERROR_NO_MATCH), among_few);
}

static void each_entry_adds_the_same_to_a_listing(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    const char *directory = directory_named(cache, "affine");
    size_t with_none = count_calls(cache, NULL, TC_OK);
    crowd(directory, 0, 1);
    size_t each = count_calls(cache, NULL, TC_OK) - with_none;
    assert_in_range(each, 1, 25);
    crowd(directory, 1, 100);
    assert_int_equal(count_calls(cache, NULL, TC_OK), with_none + 100 * each);
}

static void assert_names(const char *path, const char *name, const char *directory)
{
    tc_cache *cache = open_cache(path);
    assert_string_equal(directory_of(only_entry(cache, name)), directory);
    tc_close_cache(cache);
}

static void any_directory_down_to_the_entry_serves_as_the_cache(void **state)
{
    (void)state;
    for (const char *const *layout = layouts; *layout; layout++) {
        const char *cache = copy_two_entries(*layout);
        const char *directory = directory_named(cache, "affine");
        for (char *path = format("%s", directory); strlen(path) >= strlen(cache);
             *strrchr(path, '/') = '\0') {
            assert_names(path, "affine", directory);
            assert_names(format("%s/", path), key_name(directory), directory);
            assert_names(path, format("%.41s", key_name(directory)), directory);
            assert_names(path, format("%.9s", key_name(directory)), directory);
            assert_status(try_listing(path, format("@%064d", 0)), TC_ERROR_NO_MATCH);
        }
    }
}

static void an_entry_may_be_renamed(void **state)
{
    (void)state;
    const char *renamed = scratch_path("my-kernel");
    copy_tree(directory_named(copy_two_entries(NEWEST), "affine"), renamed);
    assert_names(renamed, "affine", renamed);
    assert_names(format("%s/..", renamed), "@my-k", renamed);
}

static void all_layouts_may_share_a_root(void **state)
{
    (void)state;
    const char *root = scratch_directory();
    const char *affines[16] = {0};
    for (size_t i = 0; layouts[i]; i++) {
        const char *cache = copy_two_entries(layouts[i]);
        affines[i] = format("%s%s", root, directory_named(cache, "affine") + strlen(cache));
        shell_output(format("cp -R '%s/.' '%s'", cache, root));
    }
    for (size_t i = 0; affines[i]; i++) {
        assert_names(root, key_name(affines[i]), affines[i]);
    }
    assert_string_equal(survey_cache(root).warnings, "");
    assert_status(try_lookup(root, "affine"), TC_ERROR_AMBIGUOUS);
}

static void staging_and_clutter_hold_no_entries(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    const char *directory = directory_named(cache, "affine");
    static const char *const places[] = {
        "tmp",
        "0.1.16/cuda-binaries",
        "0.1.16/linux-x86_64/.staging",
        "0.1.16/linux-x86_64/frontend",
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        make_directories(format("%s/%s", cache, places[i]));
        copy_tree(directory, format("%s/%s/%s", cache, places[i], basename(directory)));
    }
    remove_tree(directory);
    write_text(format("%s/notes.txt", cache), "mine");

    struct survey survey = survey_cache(cache);
    assert_string_equal(survey.names, "saxpy ");
    assert_string_equal(format("%s%s", survey.warnings, survey.remarks), "");
    assert_status(try_listing(cache, key_name(directory)), TC_ERROR_NO_MATCH);
}

static void foreign_directories_are_skipped_with_a_reason(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(OLDEST);
    const char *before = survey_cache(cache).names;
    write_text(format("%s/%064d/weights.bin", cache, 1), "");
    write_text(format("%s/%064d/kernel.cu", cache, 2), "");
    make_directories(format("%s/%064d", cache, 3));
    write_text(format("%s/%064d/device_kernel.asc", cache, 4), "");

    struct survey survey = survey_cache(cache);
    assert_string_equal(survey.names, before);
    for (int i = 1; i <= 3; i++) {
        assert_contains(survey.remarks, format("%064d: it holds no entry", i));
    }
    assert_contains(survey.warnings, format("%064d: it is built for an Ascend NPU", 4));
}

static void an_entry_may_vanish_at_any_step(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    const char *directory = directory_named(cache, "affine");
    const char *spare = scratch_path("entry");
    copy_tree(directory, spare);
    for (size_t step = 0;; step++) {
        doomed.directory = directory;
        doomed.calls_left = step;
        struct survey survey = survey_cache(cache);
        if (doomed.directory) {
            doomed.directory = NULL;
            assert_true(step > 5);
            return;
        }
        assert_string_equal(survey.names, "saxpy ");
        assert_contains(format("%s%s", survey.warnings, survey.remarks), directory, "deleted");
        copy_tree(spare, directory);
    }
}

static void links_in_circles_are_followed_once(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    for (int i = 0; i < 20; i++) {
        assert_int_equal(symlink(".", format("%s/here%d", cache, i)), 0);
        assert_int_equal(symlink("..", format("%s/0.1.16/up%d", cache, i)), 0);
    }
    assert_int_equal(symlink("knot", format("%s/knot", cache)), 0);
    assert_int_equal(symlink("nowhere", format("%s/dangling", cache)), 0);

    struct survey survey = survey_cache(cache);
    assert_string_equal(survey.names, "affine saxpy ");
    assert_contains(survey.warnings, "knot", "symbolic links");
    assert_in_range(count_calls(cache, NULL, TC_OK), 1, 2000);
    assert_in_range(count_calls(cache, format("@%064d", 0), TC_ERROR_NO_MATCH), 1, 2000);
}

static void list_beside_unreadable_directory(void *context)
{
    const char *const *paths = context;
    drop_privileges();
    struct survey survey = survey_cache(paths[0]);
    assert_string_equal(survey.names, "saxpy ");
    assert_contains(survey.warnings, paths[1], "Permission denied");
    assert_ok(try_listing(paths[0], "saxpy"));
    assert_error(try_listing(paths[0], key_name(paths[1])), TC_ERROR_IO, "Permission denied");
    assert_error(try_verifying(paths[0]), TC_ERROR_IO, paths[1]);
}

static void an_unreadable_directory_is_skipped_and_fails_verification(void **state)
{
    (void)state;
    const char *cache = copy_two_entries(NEWEST);
    const char *paths[] = {cache, directory_named(cache, "affine")};
    static const mode_t modes[] = {0, 0444};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        assert_int_equal(chmod(paths[1], modes[i]), 0);
        run_in_child(list_beside_unreadable_directory, paths);
    }
    assert_int_equal(chmod(paths[1], 0755), 0);
}

/* vLLM names one of the directories on the way by a hash, as entries are named. */
static void a_cache_may_lie_deep_below_a_directory_named_like_a_key(void **state)
{
    (void)state;
    const char *root = scratch_directory();
    for (int i = 0; i < 3; i++) {
        write_text(format("%s/vllm/torch_aot_compile/%064d/rank_0_0/model", root, i), "");
    }
    const char *inner = format("%s/vllm/torch_aot_compile/%064d/inductor_cache/a/b/c", root, 2);
    make_directories(inner);
    copy_tree(copy_two_entries(NEWEST), format("%s/cache", inner));
    const char *directory = directory_named(root, "affine");
    assert_names(root, key_name(directory), directory);
    assert_names(root, format("%.41s", key_name(directory)), directory);
    assert_null(strstr(survey_cache(root).remarks, format("%064d", 2)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_found_without_listing_entries),
        cmocka_unit_test(so_is_a_key_of_the_autotuner),
        cmocka_unit_test(a_missing_key_lists_no_folder),
        cmocka_unit_test(each_entry_adds_the_same_to_a_listing),
        cmocka_unit_test(any_directory_down_to_the_entry_serves_as_the_cache),
        cmocka_unit_test(an_entry_may_be_renamed),
        cmocka_unit_test(all_layouts_may_share_a_root),
        cmocka_unit_test(staging_and_clutter_hold_no_entries),
        cmocka_unit_test(foreign_directories_are_skipped_with_a_reason),
        cmocka_unit_test(an_entry_may_vanish_at_any_step),
        cmocka_unit_test(links_in_circles_are_followed_once),
        cmocka_unit_test(an_unreadable_directory_is_skipped_and_fails_verification),
        cmocka_unit_test(a_cache_may_lie_deep_below_a_directory_named_like_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
