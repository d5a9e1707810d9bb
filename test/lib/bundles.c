/* Bundles: what they keep, that they are reproducible, and that every ABI loads from one. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/harness/harness.h"
#include "sources/bundle/table.h"
#include "support/bundles.h"
#include "support/cubin.h"
#include "support/ffi_library.h"

/* Variant 1 wins at 8, and variant 2 at 4096. */
static const char *tuned_cache(bool is_backwards)
{
    const char *path = new_cache();
    const char *ids[2];
    for (int step = 0; step < 2; step++) {
        int i = is_backwards ? 1 - step : step;
        ids[i] = add_probe(path, "k", i + 1, "x: f32[n]");
        add_probe(path, i == 0 ? "other" : "another", 1, "");
    }
    for (int step = 0; step < 4; step++) {
        int i = is_backwards ? 3 - step : step;
        const struct timing timing = {NULL, "host", i < 2 ? 8 : 4096, i == 0 || i == 3 ? 100 : 200};
        add_timing(path, "k", ids[i % 2], timing);
    }
    make_default(path, "k", ids[1]);
    return path;
}

static void assert_same_bytes(const char *a, const char *b)
{
    assert_int_equal(file_size(a), file_size(b));
    assert_memory_equal(read_file(a, NULL), read_file(b, NULL), file_size(a));
}

static void the_same_entries_give_the_same_bytes(void **state)
{
    (void)state;
    const char *first = pack_signed(view(tuned_cache(false)));
    tc_cache *cache = view(tuned_cache(true));
    const tc_entry **entries = list_entries(cache, NULL);
    for (size_t i = 0; entries[i]; i++) {
        ((tc_entry_info *)tc_entry_describe(entries[i]))->created += 1000;
    }
    const tc_entry *shuffled[] = {entries[3], entries[1], entries[2], entries[0], entries[1]};
    const char *second = scratch_path("elsewhere");
    const tc_signer signer = release_signer();
    assert_ok(tc_write_bundle(second, shuffled, COUNT_OF(shuffled), &signer, NULL));
    assert_same_bytes(first, second);
    assert_same_bytes(format("%s.minisig", first), format("%s.minisig", second));
    assert_same_bytes(first, pack_signed(view(first)));
}

static void choices_are_those_of_the_cache(void **state)
{
    (void)state;
    tc_cache *bundle = view(pack_signed(view(tuned_cache(false))));
    assert_int_equal(count_entries(bundle, NULL), 4);
    assert_runs(dispatch(bundle, "k", "f32[8]"), 1);
    assert_runs(dispatch(bundle, "k", "f32[4096]"), 2);
    const tc_entry *entry;
    assert_ok(lookup(bundle, "k", "f32[4096]", &entry));
    assert_true(tc_entry_describe(entry)->is_default);
    assert_runs(dispatch(bundle, format("@%.8s", tc_entry_describe(entry)->id), "f32[8]"), 2);
    assert_status(dispatch(bundle, "absent", ""), TC_ERROR_NO_MATCH);
    assert_ok(tc_verify(bundle, NULL, NULL));
}

static void every_abi_loads_from_a_signed_bundle(void **state)
{
    (void)state;
    const char *path = new_cache();
    int tag = fresh_tag();
    add_gpu_probe(path, "call", tag, "x: f32[n]", "sm_90");
    publish_file(path, "cubin", TC_WRITE_NEW,
                 (tc_kernel_file){.path = stand_in_cubin("sm_90a", "k(8)"),
                                  .signature = "x: f32[n]",
                                  .launch = "k<<<n, 32>>>(x)"});
    const struct ffi_module module = {"cuda", "k", "3:64", "blockIdx.x", NULL};
    publish(path, "ffi", ffi_library(module, "CALL(\"k\", args[0], INT(7));"), "p: void*");

    tc_cache *bundle;
    assert_ok(open_trusting(pack_signed(view(path)), public_key("release"), &bundle));
    remove_tree(path);
    assert_runs(dispatch(bundle, "call", "f32[4] cuda 0"), tag);
    assert_ok(launch_recorded(load(only_entry(bundle, "cubin"), 0), "p", "f32[4] cuda 0"));
    assert_string_equal(recorded_launches(), "k [4, 1, 1] [32, 1, 1] 0 (a)");
    assert_ok(launch_recorded(load(only_entry(bundle, "ffi"), 0), "p", "pointer"));
    assert_string_equal(recorded_launches(), "k [7, 1, 1] [1, 1, 1] 0 (a)");
    tc_close_cache(bundle);
}

static const char *bundle_of_probe(const char *name, int tag)
{
    const char *path = new_cache();
    add_probe(path, name, tag, "");
    return pack_signed(view(path));
}

static void an_open_bundle_outlives_its_replacement(void **state)
{
    (void)state;
    const char *path = bundle_of_probe("k", 1);
    tc_cache *before = view(path);
    assert_int_equal(rename(bundle_of_probe("k", 2), path), 0);
    assert_runs(dispatch(before, "k", ""), 1);
    assert_runs(dispatch(view(path), "k", ""), 2);
}

static void loaded_code_does_not_depend_on_the_file(void **state)
{
    (void)state;
    int tag = fresh_tag();
    const char *path = bundle_of_probe("k", tag);
    tc_cache *bundle = view(path);
    assert_runs(dispatch(bundle, "k", ""), tag);
    shell_output(format("chmod u+w '%s' && : >'%s'", path, path));
    assert_runs(dispatch(bundle, "k", ""), tag);
}

static void a_lookup_reads_only_what_its_name_needs(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "");
    add_probe(path, "other", 2, "unusual: i32");
    const char *bundle = pack_signed(view(path));
    size_t size;
    const char *bytes = read_file(bundle, &size);
    const char *record = memmem(bytes, size, "unusual", strlen("unusual"));
    assert_non_null(record);
    flip_byte(bundle, tc_entry_describe(only_entry(view(bundle), "other"))->binary_offset);
    flip_byte(bundle, (size_t)(record - bytes));
    assert_runs(dispatch(view(bundle), "k", ""), 1);
    assert_refused(dispatch(view(bundle), "other", "1"), TC_ERROR_CORRUPT, bundle, "BLAKE2b");
}

static void a_world_writable_bundle_is_not_loaded(void **state)
{
    (void)state;
    const char *path = bundle_of_probe("k", 1);
    assert_int_equal(chmod(path, 0666), 0);
    assert_refused(dispatch(view(path), "k", ""), TC_ERROR_UNTRUSTED,
                   format("%s is writable by everyone", path));
    assert_runs(dispatch(view_with(path, TC_OPEN_TRUST_WORLD_WRITABLE, NULL, NULL), "k", ""), 1);
}

static void a_newer_version_is_refused_by_name(void **state)
{
    (void)state;
    enum { VERSION_OFFSET = 8 };
    const char *path = bundle_of_probe("k", 1);
    size_t size;
    char *bytes = read_file(path, &size);
    bytes[VERSION_OFFSET] = 2;
    write_file(path, bytes, size);
    tc_cache *cache;
    assert_error(tc_open_cache(path, NULL, &cache), TC_ERROR_UNSUPPORTED, "version 2", "upgrade");
}

static void an_entry_with_no_record_survives_a_refresh(void **state)
{
    (void)state;
    const char *path = bundle_of_probe("k", 1);
    size_t size;
    char *bytes = read_file(path, &size);
    struct table table = table_at(bytes);
    table.refs[0].record = (struct hash){0};
    *table.digest = table_work_out_digest(&table);
    write_file(path, bytes, size);
    tc_cache *cache = view(path);
    assert_refused(dispatch(cache, "k", ""), TC_ERROR_CORRUPT, "lacks the object");
    assert_ok(tc_refresh(cache, NULL, NULL));
}

static void code_that_a_layer_hides_is_no_variant_of_its_fix(void **state)
{
    (void)state;
    const char *hotfix = new_cache();
    const char *release = new_cache();
    const char *old = add_probe(release, "k", 1, "");
    add_probe(hotfix, "k", 2, "");
    tc_cache *cache = view(format("%s:%s", hotfix, release));
    const tc_entry *entries[] = {only_entry(cache, "k"), only_entry(cache, format("@%s", old))};
    assert_error(tc_write_bundle(scratch_path("k.tcb"), entries, 2, NULL, NULL), TC_ERROR_AMBIGUOUS,
                 "variants");
}

static void what_cannot_be_packed_leaves_nothing(void **state)
{
    (void)state;
    const tc_entry *entries[] = {host_entry("a: i32"), host_entry("b: f32[4]")};
    const char *directory = scratch_directory();
    const char *path = format("%s/k.tcb", directory);
    assert_error(tc_write_bundle(path, entries, 2, NULL, NULL), TC_ERROR_AMBIGUOUS, "variants");
    assert_error(tc_write_bundle(path, entries, 0, NULL, NULL), TC_ERROR_ARGUMENT, "not 0");
    flip_byte(tc_entry_describe(entries[0])->binary_path, 100);
    assert_error(tc_write_bundle(path, entries, 1, NULL, NULL), TC_ERROR_CORRUPT, "cannot pack");
    assert_null(find_files(format("%s/*", directory))[0]);

    write_text(path, "my notes");
    assert_error(tc_write_bundle(path, entries + 1, 1, NULL, NULL), TC_ERROR_ARGUMENT,
                 "not a bundle");
    assert_string_equal(read_file(path, NULL), "my notes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_entries_give_the_same_bytes),
        cmocka_unit_test(choices_are_those_of_the_cache),
        cmocka_unit_test(every_abi_loads_from_a_signed_bundle),
        cmocka_unit_test(an_open_bundle_outlives_its_replacement),
        cmocka_unit_test(loaded_code_does_not_depend_on_the_file),
        cmocka_unit_test(a_lookup_reads_only_what_its_name_needs),
        cmocka_unit_test(a_world_writable_bundle_is_not_loaded),
        cmocka_unit_test(a_newer_version_is_refused_by_name),
        cmocka_unit_test(an_entry_with_no_record_survives_a_refresh),
        cmocka_unit_test(code_that_a_layer_hides_is_no_variant_of_its_fix),
        cmocka_unit_test(what_cannot_be_packed_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
