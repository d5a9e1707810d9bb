/* Entries that are half-written or damaged, in every layout. None may fail the rest. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "readers/listing/support/fixture.h"
#include "readers/listing/support/survey.h"
#include "tool/support/tool.h"

#define NEWEST "tilelang-0.1.16-cython"

struct victim {
    const char *cache;
    const char *directory; /* of affine */
    const char *file;
    size_t size;
    bool has_manifest;
    const char *others; /* the names that are listed without it */
};

/* Has `harm` damage each file of an entry in turn, and mends it in between. */
static void harm_entry_in(const char *cache, void (*harm)(const struct victim *victim))
{
    struct victim victim = {.cache = cache, .directory = directory_named(cache, "affine")};
    victim.has_manifest = file_exists(format("%s/manifest.json", victim.directory));
    victim.others = survey_cache(cache).names + strlen("affine ");
    assert_string_not_equal(victim.others, "");
    for (const char **file = find_files(format("%s/*", victim.directory)); *file; file++) {
        const char *bytes = read_file(*file, &victim.size);
        victim.file = *file;
        harm(&victim);
        write_file(*file, bytes, victim.size);
    }
}

/* In the caches that match the pattern $REAL_CACHES, with their libraries; or in the fixtures. */
static void harm_each_file(void (*harm)(const struct victim *victim))
{
    const char *pattern = getenv("REAL_CACHES");
    const char *const *caches = pattern ? find_files(pattern) : layouts;
    if (!caches[0]) {
        skip_because("the default backend's entries need nvcc");
    }
    for (; *caches; caches++) {
        const char *copy = pattern ? scratch_path("cache") : copy_two_entries(*caches);
        if (pattern) {
            copy_tree(*caches, copy);
        }
        harm_entry_in(copy, harm);
    }
}

static bool file_is(const struct victim *victim, const char *name)
{
    return strcmp(basename(victim->file), name) == 0;
}

static bool is_device_source(const struct victim *victim)
{
    return file_is(victim, "kernel.cu") || file_is(victim, "device_kernel.cu");
}

static const char *assert_skipped(const struct victim *victim)
{
    struct survey survey = survey_cache(victim->cache);
    assert_string_equal(survey.names, victim->others);
    assert_contains(survey.warnings, format("skipped %s: ", victim->directory));
    assert_int_not_equal(try_verifying(victim->cache), TC_OK);
    const char *neighbour = format("%.*s", (int)strcspn(victim->others, " "), victim->others);
    assert_ok(try_listing(victim->cache, neighbour));
    return survey.warnings;
}

static void remove_file(const struct victim *victim)
{
    assert_int_equal(unlink(victim->file), 0);
    if (file_is(victim, "manifest.json") || is_device_source(victim)) {
        assert_ok(try_listing(victim->cache, "affine"));
        assert_ok(try_verifying(victim->cache));
    } else {
        assert_contains(assert_skipped(victim), "it has no ", "copy that too");
        assert_status(try_listing(victim->cache, "affine"), TC_ERROR_NO_MATCH);
    }
}

static void an_entry_is_skipped_only_for_a_file_that_it_needs(void **state)
{
    (void)state;
    harm_each_file(remove_file);
}

static void cut_file_short(const struct victim *victim)
{
    const size_t sizes[] = {victim->size / 2, 1, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        truncate_file(victim->file, sizes[i]);
        if (is_device_source(victim) && !victim->has_manifest) {
            /* Only the name is taken from it, and the host source has that too. */
            assert_ok(try_listing(victim->cache, "affine"));
        } else {
            assert_skipped(victim);
            assert_int_not_equal(try_listing(victim->cache, "affine"), TC_ERROR_NO_MATCH);
        }
    }
}

static void an_entry_with_a_file_cut_short_is_skipped(void **state)
{
    (void)state;
    harm_each_file(cut_file_short);
}

static void change_bytes(const struct victim *victim)
{
    enum { PLACES = 23 };
    for (size_t i = 0; i < PLACES; i++) {
        size_t offset = victim->size * i / PLACES;
        flip_byte(victim->file, offset);
        assert_contains(survey_cache(victim->cache).names, victim->others);
        if (victim->has_manifest) {
            assert_int_not_equal(try_verifying(victim->cache), TC_OK);
        }
        flip_byte(victim->file, offset);
    }
}

static void a_changed_byte_spares_the_rest_and_a_manifest_shows_it(void **state)
{
    (void)state;
    harm_each_file(change_bytes);
}

static void put_pipe_in_place(const struct victim *victim)
{
    assert_int_equal(unlink(victim->file), 0);
    assert_int_equal(mkfifo(victim->file, 0644), 0);
    assert_skipped(victim);
}

static void a_pipe_in_place_of_a_file_does_not_block(void **state)
{
    (void)state;
    harm_each_file(put_pipe_in_place);
}

static void a_library_that_fails_its_digest_is_neither_loaded_nor_imported(void **state)
{
    (void)state;
    const char *path = copy_two_entries(NEWEST);
    const char *library = format("%s/kernel_lib.so", directory_named(path, "saxpy"));
    flip_byte(library, file_size(library) - 1);

    tc_cache *cache = open_cache(path);
    tc_kernel *kernel = NULL;
    assert_error(tc_load(only_entry(cache, "saxpy"), 0, &kernel), TC_ERROR_CORRUPT, "SHA-256");
    tc_close_cache(cache);
    assert_contains(tool_outcome("--cache '%s' verify", path).out, library, "SHA-256");
    assert_contains(tool_fails("import '%s'", path), library, "SHA-256");
    assert_lacks(tool_outcome("ls").out, "saxpy");
}

static void a_newer_manifest_is_refused_by_its_version(void **state)
{
    (void)state;
    const char *path = copy_two_entries(NEWEST);
    replace_in_file(format("%s/manifest.json", directory_named(path, "saxpy")), "\"version\": 1",
                    "\"version\": 2");
    assert_error(try_listing(path, "saxpy"), TC_ERROR_UNSUPPORTED, "version 2", "upgrade");
}

static void a_manifest_cannot_point_outside_its_entry(void **state)
{
    (void)state;
    const char *path = copy_two_entries(NEWEST);
    const char *directory = directory_named(path, "saxpy");
    copy_file(format("%s/params.json", directory), format("%s/../params.json", directory));
    replace_in_file(format("%s/manifest.json", directory), "params.json", "../params.json");
    assert_contains(survey_cache(path).warnings, "it has no ../params.json");
}

static void a_damaged_rival_keeps_a_name_ambiguous(void **state)
{
    (void)state;
    const char *path = copy_fixture(NEWEST);
    tc_cache *cache = open_cache(path);
    const tc_entry **mains = list_entries(cache, "main");
    const char *survivor = format("@%s", tc_entry_describe(mains[0])->id);
    const char *rival = directory_of(mains[1]);
    tc_close_cache(cache);

    for (const char **file = find_files(format("%s/*", rival)); *file; file++) {
        size_t size = 0;
        const char *bytes = read_file(*file, &size);
        truncate_file(*file, 10);
        assert_error(try_lookup(path, "main"), TC_ERROR_AMBIGUOUS, "cannot be read", rival);
        assert_ok(try_listing(path, survivor));
        write_file(*file, bytes, size);
    }
    remove_tree(rival);
    assert_int_not_equal(try_lookup(path, "main"), TC_ERROR_AMBIGUOUS);
}

static void a_damaged_rival_keeps_a_key_prefix_ambiguous(void **state)
{
    (void)state;
    const char *path = copy_two_entries(NEWEST);
    const char *directory = directory_named(path, "saxpy");
    char *rival = format("%s", directory);
    rival[strlen(rival) - 1] = 'x';
    copy_tree(directory_named(path, "affine"), rival);
    truncate_file(format("%s/params.json", rival), 10);

    assert_error(try_lookup(path, format("@%.12s", basename(directory))), TC_ERROR_AMBIGUOUS,
                 rival);
    assert_ok(try_listing(path, format("@%s", basename(directory))));
    assert_error(try_listing(path, format("@%s", basename(rival))), TC_ERROR_CORRUPT, rival);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_skipped_only_for_a_file_that_it_needs),
        cmocka_unit_test(an_entry_with_a_file_cut_short_is_skipped),
        cmocka_unit_test(a_changed_byte_spares_the_rest_and_a_manifest_shows_it),
        cmocka_unit_test(a_pipe_in_place_of_a_file_does_not_block),
        tool_test(a_library_that_fails_its_digest_is_neither_loaded_nor_imported),
        cmocka_unit_test(a_newer_manifest_is_refused_by_its_version),
        cmocka_unit_test(a_manifest_cannot_point_outside_its_entry),
        cmocka_unit_test(a_damaged_rival_keeps_a_name_ambiguous),
        cmocka_unit_test(a_damaged_rival_keeps_a_key_prefix_ambiguous),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
