/* A producer's entries, read where they lie: their names prove nothing, and their files change. */
#include <string.h>

#include "lib/harness/harness.h"
#include "support/tilelang_entry.h"

#define FOUR "f32[4], f32[4]"
#define EIGHT "f32[8], f32[8]"

enum { PAGE_SIZE = 4096 };

static const char *library_in(const char *directory)
{
    return format("%s/kernel_lib.so", directory);
}

static void put_probe(const char *directory, int tag)
{
    copy_file(probe_library(tag), library_in(directory));
    record_in_manifest(library_in(directory));
}

static const char *add_main(const char *producer, int tag)
{
    return add_tilelang_probe(producer, "main", tag);
}

static const char *key_of(int tag)
{
    return format("@%064d", tag);
}

static const char *id_of(tc_cache *cache, int tag)
{
    return tc_entry_describe(only_entry(cache, key_of(tag)))->id;
}

static void kernels_that_differ_in_a_constant_are_never_chosen_between(void **state)
{
    (void)state;
    const char *producer = scratch_directory();
    add_main(producer, 1);
    add_main(producer, 2);
    tc_cache *cache = view(producer);
    const char *ids[] = {id_of(cache, 1), id_of(cache, 2)};
    assert_string_not_equal(ids[0], ids[1]);
    assert_refused(dispatch(cache, "main", FOUR), TC_ERROR_AMBIGUOUS, format("@%.12s", ids[0]),
                   format("@%.12s", ids[1]));
    assert_runs(dispatch(cache, format("@%s", ids[0]), FOUR), 1);
    assert_runs(dispatch(cache, format("@%s", ids[1]), FOUR), 2);
}

static void a_shared_name_is_ambiguous_though_only_one_entry_fits(void **state)
{
    (void)state;
    const char *producer = scratch_directory();
    add_main(producer, 1);
    const char *params = format("%s/params.json", add_main(producer, 2));
    replace_in_file(params, "\"data\": 4", "\"data\": 8");
    record_in_manifest(params);

    tc_cache *cache = view(producer);
    assert_refused(dispatch(cache, "main", FOUR), TC_ERROR_AMBIGUOUS, "f32[4]", "f32[8]");
    assert_refused(dispatch(cache, "main", EIGHT), TC_ERROR_AMBIGUOUS, "f32[4]", "f32[8]");
    assert_runs(dispatch(cache, key_of(1), FOUR), 1);
    assert_runs(dispatch(cache, key_of(2), EIGHT), 2);
    assert_refused(dispatch(cache, key_of(2), FOUR), TC_ERROR_NO_MATCH, "expected 8");
}

static void a_library_replaced_at_a_loaded_path_is_other_code(void **state)
{
    (void)state;
    const int old_tag = fresh_tag();
    const int new_tag = fresh_tag();
    const char *directory = add_main(scratch_directory(), old_tag);
    tc_cache *loaded = view(directory);
    assert_runs(dispatch(loaded, "main", FOUR), old_tag);
    const tc_entry *not_loaded = only_entry(view(directory), "main");

    put_probe(directory, new_tag);
    assert_runs(dispatch(view(directory), "main", FOUR), new_tag);
    assert_runs(dispatch(loaded, "main", FOUR), old_tag);
    assert_status(try_load(not_loaded, 0), TC_ERROR_CORRUPT);
}

static void assert_every_cut_is_corrupt(bool has_manifest)
{
    const int tag = fresh_tag();
    const char *directory = add_main(scratch_directory(), tag);
    if (!has_manifest) {
        remove_tree(format("%s/manifest.json", directory));
    }
    size_t size;
    const char *whole = read_file(library_in(directory), &size);
    for (size_t cut = 0; cut < size; cut += PAGE_SIZE) {
        write_file(library_in(directory), whole, cut);
        assert_refused(dispatch(view(directory), key_of(tag), FOUR), TC_ERROR_CORRUPT, directory);
    }
    write_file(library_in(directory), whole, size);
    assert_runs(dispatch(view(directory), key_of(tag), FOUR), tag);
}

static void a_library_cut_short_at_any_page_is_corrupt_even_with_no_manifest(void **state)
{
    (void)state;
    assert_every_cut_is_corrupt(true);
    assert_every_cut_is_corrupt(false);
}

static void a_lost_entry_does_not_uncover_other_code(void **state)
{
    (void)state;
    const char *upper = scratch_directory();
    const char *lower = scratch_directory();
    const char *entry = add_main(upper, 2);
    const char *other = add_tilelang_probe(upper, "other", 3);
    add_main(lower, 1);
    tc_cache *cache = view(format("%s:%s", upper, lower));
    assert_runs(dispatch(cache, "main", FOUR), 2);
    remove_tree(entry);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_IO, "may hold older code");
    remove_tree(other);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_IO, "has gone");
    assert_runs(dispatch(cache, "main", FOUR), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_differ_in_a_constant_are_never_chosen_between),
        cmocka_unit_test(a_shared_name_is_ambiguous_though_only_one_entry_fits),
        cmocka_unit_test(a_library_replaced_at_a_loaded_path_is_other_code),
        cmocka_unit_test(a_library_cut_short_at_any_page_is_corrupt_even_with_no_manifest),
        cmocka_unit_test(a_lost_entry_does_not_uncover_other_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
