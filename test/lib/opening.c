/* tc_open_cache: paths, layers and options. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/harness/harness.h"

static const char *layers(const char *upper, const char *lower)
{
    return format("%s:%s", upper, lower);
}

static void the_first_layer_with_a_name_owns_it(void **state)
{
    (void)state;
    const char *upper = new_cache();
    const char *lower = new_cache();
    add_probe(upper, "k", 1, "x: f32[n] where n % 2 == 0");
    add_probe(lower, "k", 2, "x: f32[n]");
    add_probe(lower, "only below", 3, "");
    tc_cache *cache = view(layers(upper, lower));
    assert_runs(dispatch(cache, "k", "f32[4]"), 1);
    assert_runs(dispatch(cache, "only below", ""), 3);
    assert_int_equal(count_entries(cache, NULL), 2);

    /* The constraint is a bug fix, so the old kernel must not step in. */
    assert_refused(dispatch(cache, "k", "f32[3]"), TC_ERROR_NO_MATCH, "n % 2 == 0");
    assert_runs(dispatch(view(layers(lower, upper)), "k", "f32[4]"), 2);
}

static void after_a_replacement_no_old_variant_runs_from_any_layer(void **state)
{
    (void)state;
    const char *upper = new_cache();
    const char *lower = new_cache();
    add_probe(lower, "k", 1, "x: f32[n]");
    add_probe(lower, "k", 2, "x: f32[8]");
    copy_tree(lower, upper);
    assert_runs(dispatch(view(layers(upper, lower)), "k", "f32[8]"), 2);

    replace_with_probe(layers(upper, lower), "k", 3, "x: f32[n] where n % 2 == 0");
    tc_cache *cache = view(layers(upper, lower));
    assert_runs(dispatch(cache, "k", "f32[8]"), 3);
    assert_refused(dispatch(cache, "k", "f32[3]"), TC_ERROR_NO_MATCH, "n % 2 == 0");
}

static void only_the_first_layer_is_written(void **state)
{
    (void)state;
    const char *upper = new_cache();
    const char *lower = new_cache();
    add_probe(lower, "k", 1, "");
    const char *before = snapshot_tree(lower);
    replace_with_probe(layers(upper, lower), "k", 2, "");
    assert_runs(dispatch(view(upper), "k", ""), 2);
    assert_string_equal(snapshot_tree(lower), before);
}

static void a_missing_path_is_an_error_and_is_not_created(void **state)
{
    (void)state;
    const char *missing = new_cache();
    tc_cache *cache;
    assert_error(tc_open_cache(missing, NULL, &cache), TC_ERROR_IO, missing);
    assert_null(cache);
    assert_false(file_exists(missing));
    tc_close_cache(cache);
}

static void an_empty_directory_is_an_empty_cache(void **state)
{
    (void)state;
    assert_int_equal(count_entries(view(scratch_directory()), NULL), 0);
}

static void follow_the_environment(void *context)
{
    (void)context;
    const char *home = scratch_directory();
    const char *xdg = scratch_directory();
    const char *own = new_cache();
    unsetenv("TILECACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    tc_cache *cache;
    assert_error(tc_open_cache(NULL, NULL, &cache), TC_ERROR_ARGUMENT, "TILECACHE_DIR");

    setenv("HOME", home, 1);
    add_probe(NULL, "k", 1, "");
    assert_runs(dispatch(view(format("%s/.cache/tilecache", home)), "k", ""), 1);

    setenv("XDG_CACHE_HOME", xdg, 1);
    add_probe(format("%s/tilecache", xdg), "k", 2, "");
    assert_runs(dispatch(view(NULL), "k", ""), 2);

    setenv("TILECACHE_DIR", own, 1);
    add_probe(own, "k", 3, "");
    assert_runs(dispatch(view(NULL), "k", ""), 3);
}

static void no_path_means_the_environments(void **state)
{
    (void)state;
    run_in_child(follow_the_environment, NULL);
}

static void open_relative_and_move_on(void *directory)
{
    assert_int_equal(chdir(directory), 0);
    add_probe("cache", "k", 1, "");
    tc_cache *cache = view("./cache/");
    assert_int_equal(chdir("/"), 0);
    assert_runs(dispatch(cache, "k", ""), 1);
}

static void a_relative_path_is_settled_when_opening(void **state)
{
    (void)state;
    run_in_child(open_relative_and_move_on, (void *)scratch_directory());
}

static void options_may_come_from_an_older_or_newer_header(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    struct {
        tc_options known;
        uint64_t unknown;
    } options = {TC_OPTIONS_INIT, 0};
    tc_cache *cache;

    options.known.size = sizeof options;
    assert_ok(tc_open_cache(path, &options.known, &cache));
    tc_close_cache(cache);
    options.unknown = 1;
    assert_error(tc_open_cache(path, &options.known, &cache), TC_ERROR_UNSUPPORTED, "upgrade");

    options.known.size = offsetof(tc_options, target);
    options.known.target = "beyond the size, so never read";
    assert_ok(tc_open_cache(path, &options.known, &cache));
    tc_close_cache(cache);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const char *path = scratch_directory();
    const uint32_t size = sizeof(tc_options);
    tc_cache *cache;
    assert_error(tc_open_cache(path, &(tc_options){0}, &cache), TC_ERROR_ARGUMENT, "_INIT");
    assert_error(tc_open_cache(path, &(tc_options){size, .target = "hopper"}, &cache),
                 TC_ERROR_ARGUMENT, "sm_90");
    assert_error(tc_open_cache(path, &(tc_options){size, .flags = 1U << 30}, &cache),
                 TC_ERROR_UNSUPPORTED, "flag");
}

static void options_are_copied(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "", "sm_100a");
    char target[] = "sm_100";
    tc_cache *cache = view_with(path, 0, target, NULL);
    memset(target, 0, sizeof target);
    assert_ok(lookup(cache, "k", "", NULL));
}

static void null_handles_are_refused(void **state)
{
    (void)state;
    const tc_entry *entry = host_entry("");
    tc_cache *cache = view(scratch_directory());
    assert_error(tc_open_cache(scratch_directory(), NULL, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(lookup(NULL, "k", "", NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(lookup(cache, NULL, "", NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_lookup(cache, "k", NULL, 0, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(try_load(NULL, 0), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_load(entry, 0, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(launch(NULL, ""), TC_ERROR_ARGUMENT, "NULL");
    assert_error(dispatch(NULL, "k", ""), TC_ERROR_ARGUMENT, "NULL");
}

static void a_colon_in_a_name_never_sends_a_writer_to_another_cache(void **state)
{
    (void)state;
    const char *live = new_cache();
    const char *copy = format("%s:old", live);
    tc_change *change;
    assert_error(tc_begin_change(format("%s:03:22", live), "k", TC_WRITE_NEW, &change),
                 TC_ERROR_ARGUMENT, "the layer 03 does not exist");
    make_directories(copy);
    assert_error(tc_begin_change(copy, "k", TC_WRITE_NEW, &change), TC_ERROR_ARGUMENT,
                 "exists, but ':' separates layers");
    assert_error(tc_begin_change(format(":%s", live), "k", TC_WRITE_NEW, &change),
                 TC_ERROR_ARGUMENT, "the first layer", "is empty");

    tc_cache *cache;
    assert_error(tc_open_cache(copy, NULL, &cache), TC_ERROR_IO, "':' separates layers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_layer_with_a_name_owns_it),
        cmocka_unit_test(after_a_replacement_no_old_variant_runs_from_any_layer),
        cmocka_unit_test(only_the_first_layer_is_written),
        cmocka_unit_test(a_missing_path_is_an_error_and_is_not_created),
        cmocka_unit_test(an_empty_directory_is_an_empty_cache),
        cmocka_unit_test(no_path_means_the_environments),
        cmocka_unit_test(a_relative_path_is_settled_when_opening),
        cmocka_unit_test(options_may_come_from_an_older_or_newer_header),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(options_are_copied),
        cmocka_unit_test(null_handles_are_refused),
        cmocka_unit_test(a_colon_in_a_name_never_sends_a_writer_to_another_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
