#include "readers/producers/support/descriptions.h"

#include <stdlib.h>
#include <string.h>

#include "readers/producers/support/expected.h"

static void for_each_entry(const struct written_cache *written, void (*check)(const tc_entry *))
{
    tc_cache *cache = open_cache(written->path);
    const tc_entry **entries = list_entries(cache, NULL);
    assert_non_null(entries[0]);
    for (size_t i = 0; entries[i]; i++) {
        check(entries[i]);
    }
    tc_close_cache(cache);
}

static void lists_each_kernel_under_its_name(void **state)
{
    const struct written_cache *written = *state;
    tc_cache *cache = open_cache(written->path);
    assert_int_equal(count_entries(cache, NULL), written->kernel_count);
    for (size_t i = 0; i < written->kernel_count; i++) {
        const char *name = written->kernels[i];
        assert_int_equal(count_entries(cache, name), count_written(written, name));
    }
    tc_close_cache(cache);
}

static void check_description(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    const struct expected_kernel *expected = expected_kernel(info->name, info->binary_path);
    assert_string_equal(info->signature, expected->signature);
    assert_string_equal(info->target, expected->target);
    assert_string_equal(info->abi, strstr(info->binary_path, "-tvm_ffi/") ? "tvm-ffi" : "call");
    assert_null(info->refusal);
    assert_string_equal(info->producer, "tilelang");
    assert_contains(info->binary_path, format("/%s/", info->key));

    bool init_yields_garbage =
        strstr(info->binary_path, "tilelang-0.1.4-") && strcmp(info->target, "host") != 0;
    assert_int_equal(strstr(info->launch, "void init(") != NULL, init_yields_garbage);
}

static void reads_exact_signatures_and_targets(void **state)
{
    for_each_entry(*state, check_description);
}

static const char *source_of(const tc_entry *entry)
{
    char *source = NULL;
    assert_ok(tc_entry_source(entry, &source));
    const char *copy = format("%s", source);
    free(source);
    return copy;
}

static void check_import(const tc_entry *original)
{
    const tc_entry_info *before = tc_entry_describe(original);
    const char *path = scratch_path("cache");
    import_entry(path, before->name, original, NULL);

    tc_cache *cache = open_cache(path);
    const tc_entry *imported = only_entry(cache, before->name);
    const tc_entry_info *after = tc_entry_describe(imported);
    assert_string_equal(after->id, before->id);
    assert_string_equal(after->signature, before->signature);
    assert_string_equal(after->target, before->target);
    assert_string_equal(after->abi, before->abi);
    assert_string_equal(after->key, before->key);
    assert_contains(after->binary_path, path);
    assert_contains(source_of(imported), format("%s_kernel", before->name));
    assert_string_equal(source_of(imported), source_of(original));
    tc_close_cache(cache);
}

static void import_keeps_id_description_and_source(void **state)
{
    for_each_entry(*state, check_import);
}

static void count_sound_entry(const char *subject, tc_status status, const char *problem,
                              void *count)
{
    if (status == TC_OK) {
        ++*(size_t *)count;
    } else {
        print_error("%s: %s\n", subject, problem);
    }
}

static void verifies_without_writing(void **state)
{
    const struct written_cache *written = *state;
    const char *before = snapshot_tree(written->path);
    tc_cache *cache = open_cache(written->path);
    size_t sound_entries = 0;
    assert_ok(tc_verify(cache, count_sound_entry, &sound_entries));
    assert_int_equal(sound_entries, written->kernel_count);
    tc_close_cache(cache);
    assert_string_equal(snapshot_tree(written->path), before);
}

int run_description_tests(struct written_cache *written)
{
    struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_each_kernel_under_its_name),
        cmocka_unit_test(reads_exact_signatures_and_targets),
        cmocka_unit_test(import_keeps_id_description_and_source),
        cmocka_unit_test(verifies_without_writing),
    };
    return run_tests_on(written, tests, COUNT_OF(tests));
}
