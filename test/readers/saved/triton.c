/*
 * What each Triton release wrote for our kernels, as `make fixtures` saved it, with a stand-in in
 * place of every cubin; and what becomes of such entries when they are odd or damaged.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "readers/producers/support/written_cache.h"
#include "readers/producers/triton/expectations.h"
#include "support/cubin.h"

#define NEWEST "test/fixtures/triton-3.9.0"

static const char *file_of(const struct written_cache *written, const char *label,
                           const char *extension)
{
    const char *kernel = triton_parameters(written, label);
    return format("%s/%s/%.*s.%s", written->path, triton_key(written, label),
                  (int)strcspn(kernel, "("), kernel, extension);
}

static const char *label_at(const struct written_cache *written, size_t index)
{
    const char *line = written->kernels[index];
    return format("%.*s", (int)strcspn(line, " "), line);
}

static struct written_cache *rebuild(const char *fixture)
{
    const char *copy = scratch_path(basename(fixture));
    copy_tree(fixture, copy);
    struct written_cache *written = read_written_cache(copy);
    for (size_t i = 0; i < written->kernel_count; i++) {
        const char *label = label_at(written, i);
        copy_file(stand_in_cubin("sm_90a", triton_parameters(written, label)),
                  file_of(written, label, "cubin"));
    }
    return written;
}

static const tc_entry *entry_of(const struct written_cache *written, const char *label)
{
    return only_entry(view(written->path), format("@%s", triton_key(written, label)));
}

struct edit {
    const char *label;
    const char *extension;
    const char *old_text;
    const char *new_text;
    const char *expected;
};

static struct written_cache *edited(const struct edit *edit)
{
    struct written_cache *written = rebuild(NEWEST);
    replace_in_file(file_of(written, edit->label, edit->extension), edit->old_text, edit->new_text);
    return written;
}

static void what_we_do_not_know_is_refused_by_name(void **state)
{
    (void)state;
    static const struct edit edits[] = {
        {"affine", "ttir", "!tt.ptr<bf16>", "!tt.ptr<f6E3M2FN>", "type !tt.ptr<f6E3M2FN> of"},
        {"affine", "ttir", "%n: i32", "%n: tensor<4xi32>", "type tensor<4xi32> of argument 6"},
        {"affine", "ttir", "%n: i32", "%n: i32 {tt.limit = [1, 2]}", "attribute tt.limit = [1, 2]"},
        {"affine", "ttir", "%n: i32", "%n: i64", "has 4 bytes, but is given 8"},
        {"affine", "json", "\"profile_scratch_size\": 0,", "", "takes 8 arguments, but is given 7"},
        {"affine", "json", "\"profile_scratch_size\": 0", "\"profile_scratch_size\": 8",
         "profiler"},
        {"affine", "json", "_mode\": \"\"", "_mode\": \"gsan\"", "sanitizer"},
        {"host_descriptors", "json", "padded\": false", "padded\": true", "a holds padded fp4"},
        {"host_descriptors", "json", "im2col\": false", "im2col\": true", "a is an im2col"},
        {"host_descriptors", "json", "\"swizzle\": 3", "\"swizzle\": 4", "unknown swizzle"},
        {"host_descriptors", "json", "[64, 64]", "[64]", "differs between"},
        {"host_descriptors", "json", "tensordesc_meta", "other", "no tensor map on record"},
        {"host_descriptors", "ttir", "%a.shape.0: i32", "%a.shape.0: i64", "size or stride"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_error(try_load(entry_of(edited(&edits[i]), edits[i].label), 0), TC_ERROR_UNSUPPORTED,
                     edits[i].expected);
    }
}

static void odd_names_and_types_are_described(void **state)
{
    (void)state;
    static const struct edit edits[] = {
        {"affine", "ttir", "loc(\"n\"(#loc))", "loc(\"grid_x\"(#loc))", "grid_x_: i32 where"},
        {"affine", "ttir", "loc(\"y\"(#loc))", "loc(\"null\"(#loc))", " null_: f32*"},
        {"affine", "ttir", "loc(\"y\"(#loc))", "loc(\"/a, (b/c.py\":1:0)", " arg1: f32*, scale"},
        {"affine", "ttir", "loc(\"y\"(#loc))", "loc(\"x\"(#loc))", "x_arg0: bf16*, x_arg1: f32*"},
        {"affine", "ttir", "!tt.ptr<bf16>", "!tt.ptr<f8E4M3FN, 1>", "x: f8e4m3*"},
        {"affine", "ttir", "!tt.ptr<bf16>", "!tt.ptr<i1>", "x: bool*"},
        {"affine", "ttir", "divisibility = 16", "divisibility = 64", "x: bf16* align 64"},
        {"host_descriptors", "ttir", "loc(\"k\"", "loc(\"a_dim0\"", "a: f16[a_dim0_, a_dim1]"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const tc_entry_info *info = tc_entry_describe(entry_of(edited(&edits[i]), edits[i].label));
        assert_contains(info->signature, edits[i].expected);
        assert_null(info->refusal);
    }
}

static void assert_is_lost_alone(const struct written_cache *written, tc_status status,
                                 const char *reason)
{
    const char *name = format("@%s", triton_key(written, "affine"));
    assert_error(lookup(view(written->path), name, "", NULL), status, reason);
    assert_int_equal(count_entries(view(written->path), NULL), written->kernel_count - 1);
}

static void a_damaged_entry_spares_the_rest(void **state)
{
    (void)state;
    static const struct edit edits[] = {
        {"affine", "ttir", "tt.func public", "tt.func private", "no public function"},
        {"affine", "ttir", "%y:", "y:", "expected '%'"},
        {"affine", "json", "\"num_warps\": 4", "\"num_warps\": 0", "\"num_warps\" is missing or"},
        {"affine", "json", "\"name\": \"affine\"", "\"name\": \"a<<<1\"", "\"name\" is missing or"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_is_lost_alone(edited(&edits[i]), TC_ERROR_CORRUPT, edits[i].expected);
    }
    struct written_cache *written = rebuild(NEWEST);
    truncate_file(file_of(written, "affine", "cubin"), 100);
    assert_is_lost_alone(written, TC_ERROR_CORRUPT, "cut short");

    written = rebuild(NEWEST);
    assert_int_equal(unlink(find_file(format("%s/*/__grp__affine.json", written->path))), 0);
    assert_int_equal(unlink(find_file(format("%s/*/affine.json", written->path))), 0);
    assert_is_lost_alone(written, TC_ERROR_CORRUPT, "compiling it or failed to");
}

static void an_entry_needs_only_its_cubin_its_metadata_and_its_ir(void **state)
{
    (void)state;
    struct written_cache *written = rebuild(NEWEST);
    const char *name = format("@%s", triton_key(written, "affine"));
    tc_cache *whole = open_cache(written->path);
    const char *id = tc_entry_describe(only_entry(whole, name))->id;
    shell_output(format("find '%s' -type f ! -name affine.cubin ! -name affine.json "
                        "! -name affine.ttir -delete",
                        written->path));
    tc_cache *trimmed = open_cache(written->path);
    assert_string_equal(tc_entry_describe(only_entry(trimmed, NULL))->id, id);
    tc_close_cache(trimmed);
    tc_close_cache(whole);

    assert_int_equal(unlink(find_file(format("%s/*/affine.ttir", written->path))), 0);
    trimmed = open_cache(written->path);
    assert_error(lookup(trimmed, name, "", NULL), TC_ERROR_CORRUPT, "no affine.ttir",
                 "copy that too");
    tc_close_cache(trimmed);
}

static void no_prefix_of_a_header_passes_for_one(void **state)
{
    (void)state;
    struct written_cache *written = rebuild(NEWEST);
    const char *path = file_of(written, "host_descriptors", "ttir");
    const char *header = read_file(path, NULL);
    const char *name = format("@%s", triton_key(written, "host_descriptors"));
    for (size_t length = 0; header + length < strstr(header, ") attributes"); length += 3) {
        write_file(path, header, length);
        tc_cache *cache = open_cache(written->path);
        assert_status(lookup(cache, name, "", NULL), TC_ERROR_CORRUPT);
        tc_close_cache(cache);
    }
}

static void the_source_serves_where_there_is_no_ttir(void **state)
{
    (void)state;
    struct written_cache *written = rebuild(NEWEST);
    const char *id = tc_entry_describe(entry_of(written, "add"))->id;
    assert_int_equal(rename(file_of(written, "add", "ttir"), file_of(written, "add", "source")), 0);
    assert_string_equal(tc_entry_describe(entry_of(written, "add"))->id, id);
}

static void a_pointers_sign_can_be_refined(void **state)
{
    (void)state;
    const struct edit edit = {"affine", "ttir", "!tt.ptr<bf16>", "!tt.ptr<i8>", NULL};
    const tc_entry *entry = entry_of(edited(&edit), "affine");
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = "x: u8[n]";
    const char *path = new_cache();
    publish_entry(path, "k", TC_WRITE_NEW, entry, &refinement);
    assert_contains(tc_entry_describe(only_entry(view(path), "k"))->signature, "x: u8[n]");

    refinement.signature = "x: u16[n]";
    tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
    assert_error(tc_change_add_entry(change, entry, &refinement, NULL), TC_ERROR_ARGUMENT,
                 "not the type on record");
    tc_free_change(change);
}

struct unlistable_cache {
    const struct written_cache *written;
    tc_cache *cache;
};

static void find_each_key(void *context)
{
    const struct unlistable_cache *unlistable = context;
    drop_privileges();
    for (size_t i = 0; i < unlistable->written->kernel_count; i++) {
        const char *key = triton_key(unlistable->written, label_at(unlistable->written, i));
        const tc_entry *entry = only_entry(unlistable->cache, format("@%s", key));
        assert_string_equal(tc_entry_describe(entry)->key, key);
    }
    assert_status(lookup(unlistable->cache, "softmax", "", NULL), TC_ERROR_IO);
}

/* The root can be entered but not listed, so any scan fails. */
static void a_key_is_found_without_a_scan(void **state)
{
    (void)state;
    const char *const fixtures[] = {NEWEST, "test/fixtures/triton-3.2.0"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const struct written_cache *written = rebuild(fixtures[i]);
        struct unlistable_cache unlistable = {written, view(written->path)};
        assert_int_equal(chmod(written->path, 0311), 0);
        run_in_child(find_each_key, &unlistable);
        assert_int_equal(chmod(written->path, 0755), 0);
    }
}

static void a_bf16_number_is_truncated_as_triton_does(void **state)
{
    (void)state;
    const struct edit edit = {"affine", "ttir", "%negate: i1", "%negate: bf16", NULL};
    struct written_cache *written = edited(&edit);
    copy_file(stand_in_cubin("sm_90a", "affine(8, 8, 4, 2, 8, 4, 8, 8)"),
              file_of(written, "affine", "cubin"));
    const char *arguments = "bf16[4] cuda 0, f32[4] cuda 0, 0.5, 0.1, 1, 100, 1, 1, 1";
    assert_ok(launch_recorded(load(entry_of(written, "affine"), 0), "ppfhli", arguments));
    assert_contains(recorded_launches(), "0.5, 0x3dcc, 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_we_do_not_know_is_refused_by_name),
        cmocka_unit_test(odd_names_and_types_are_described),
        cmocka_unit_test(a_damaged_entry_spares_the_rest),
        cmocka_unit_test(an_entry_needs_only_its_cubin_its_metadata_and_its_ir),
        cmocka_unit_test(no_prefix_of_a_header_passes_for_one),
        cmocka_unit_test(the_source_serves_where_there_is_no_ttir),
        cmocka_unit_test(a_pointers_sign_can_be_refined),
        cmocka_unit_test(a_key_is_found_without_a_scan),
        cmocka_unit_test(a_bf16_number_is_truncated_as_triton_does),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    const char **fixtures = find_files("test/fixtures/triton-*");
    for (size_t i = 0; fixtures[i]; i++) {
        failures += run_triton_tests(rebuild(fixtures[i]));
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
