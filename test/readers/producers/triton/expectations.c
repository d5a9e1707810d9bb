#include "readers/producers/triton/expectations.h"

#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "readers/producers/support/written_cache.h"

#define F32 "f32[4] cuda 0, "
#define OPEN_GRID " where grid_x: i32, grid_y: i32, grid_z: i32"

static const char *after_label(const struct written_cache *written, const char *label)
{
    const char *start = format("%s ", label);
    for (size_t i = 0; i < written->kernel_count; i++) {
        if (strncmp(written->kernels[i], start, strlen(start)) == 0) {
            return written->kernels[i] + strlen(start);
        }
    }
    return NULL;
}

const char *triton_key(const struct written_cache *written, const char *label)
{
    const char *rest = after_label(written, label);
    return rest ? format("%.*s", (int)strcspn(rest, " "), rest) : NULL;
}

const char *triton_parameters(const struct written_cache *written, const char *label)
{
    const char *rest = after_label(written, label);
    return rest ? strchr(rest, ' ') + 1 : NULL;
}

/* N, of release 3.N. */
static long release(const struct written_cache *written)
{
    return strtol(written->name + strlen("triton-3."), NULL, 10);
}

static bool has_names(const struct written_cache *written)
{
    return release(written) >= 5;
}

static const tc_entry *entry_of(const struct written_cache *written, const char *label)
{
    const char *key = triton_key(written, label);
    assert_non_null(key);
    return only_entry(view(written->path), format("@%s", key));
}

static const char *signature_of(const struct written_cache *written, const char *label)
{
    return tc_entry_describe(entry_of(written, label))->signature;
}

static int hidden_pointer_count(const struct written_cache *written)
{
    return (release(written) >= 3) + (release(written) >= 5);
}

/* The hidden pointers as the record shows them, if no scratch is needed. */
static const char *nulls(const struct written_cache *written)
{
    return format("%.*s", hidden_pointer_count(written) * (int)strlen(", null"), ", null, null");
}

/* `types` is as for record_launches, without the hidden pointers. */
static const char *launched(const struct written_cache *written, const tc_entry *entry,
                            const char *types, const char *arguments)
{
    struct call call = call_of(arguments);
    record_launches(format("%s%.*s", types, hidden_pointer_count(written), "pp"));
    name_arguments(call);
    assert_ok(tc_launch(load(entry, 0), call.args, call.count, NULL));
    return recorded_launches();
}

static tc_status try_import(const char *path, const tc_entry *entry, const char *signature,
                            const char *grid)
{
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = signature;
    refinement.grid = grid;
    tc_change *change = begin_change(path, "k", TC_WRITE_APPEND);
    tc_status status = tc_change_add_entry(change, entry, &refinement, NULL);
    if (status == TC_OK) {
        status = tc_commit_change(change, NULL);
    }
    tc_free_change(change);
    return status;
}

static const tc_entry *imported(const tc_entry *entry, const char *signature, const char *grid)
{
    const char *path = new_cache();
    assert_ok(try_import(path, entry, signature, grid));
    return only_entry(view(path), "k");
}

static void every_entry_is_listed_with_its_config_and_source(void **state)
{
    const struct written_cache *written = *state;
    assert_int_equal(count_entries(view(written->path), NULL), written->kernel_count);

    const tc_entry *entry = entry_of(written, "softmax");
    const tc_entry_info *info = tc_entry_describe(entry);
    assert_string_equal(info->name, "softmax");
    assert_string_equal(info->producer, "triton");
    assert_string_equal(info->target, "sm_90a");
    assert_string_equal(info->config, "{\"num_ctas\":1,\"num_stages\":3,\"num_warps\":8}");
    assert_null(info->refusal);

    char *source = NULL;
    assert_ok(tc_entry_source(entry, &source));
    assert_contains(source, "tt.func public @softmax");
    free(source);
}

static void assumptions_become_alignments_and_constraints(void **state)
{
    const struct written_cache *written = *state;
    assert_string_equal(signature_of(written, "add"),
                        has_names(written)
                            ? "x: f32*, y: f32*, total: f32*, n: i32" OPEN_GRID ", n % 16 == 0"
                            : "arg0: f32*, arg1: f32*, arg2: f32*, arg3: i32" OPEN_GRID
                              ", arg3 % 16 == 0");

    tc_kernel *aligned = load(entry_of(written, "add"), 0);
    const char *shifted = "f32[4] + 4 cuda 0, " F32 F32 "16, 1, 1, 1";
    assert_error(launch(aligned, shifted), TC_ERROR_LAYOUT, "16");
    assert_error(launch(aligned, F32 F32 F32 "17, 1, 1, 1"), TC_ERROR_ARGUMENT, "% 16 == 0");

    tc_kernel *unaligned = load(entry_of(written, "add_unaligned"), 0);
    assert_ok(launch(unaligned, "f32[4] + 4 cuda 0, " F32 F32 "17, 1, 1, 1"));
    assert_status(launch(unaligned, "f32[4] + 2 cuda 0, " F32 F32 "17, 1, 1, 1"), TC_ERROR_LAYOUT);
}

static void in_place_the_grid_follows_the_arguments(void **state)
{
    const struct written_cache *written = *state;
    const tc_entry *entry = entry_of(written, "affine");
    const char *arguments = "bf16[4] cuda 0, " F32 "0.5, 1, 1099511627777, 100";
    assert_string_equal(
        launched(written, entry, "ppfbli", format("%s, 2, 3, 4", arguments)),
        format("affine [2, 3, 4] [128, 1, 1] 0 (a, b, 0.5, 1, 1099511627777, 100%s)",
               nulls(written)));
    assert_string_equal(launched(written, entry, "ppfbli", format("%s, 0, 1, 1", arguments)), "");
    assert_error(launch(load(entry, 0), arguments), TC_ERROR_ARGUMENT, "grid_x");
}

static void an_import_fixes_the_grid(void **state)
{
    const struct written_cache *written = *state;
    const char *grid = has_names(written) ? "ceildiv(m, 128), ceildiv(n, 128)"
                                          : "[ceildiv(arg3, 128), ceildiv(arg4, 128)]";
    const char *arguments = "pointer, pointer, pointer, 300, 400, 208";
    const tc_entry *entry = imported(entry_of(written, "matmul"), NULL, grid);
    assert_lacks(tc_entry_describe(entry)->signature, "grid");
    assert_string_equal(
        launched(written, entry, "pppiii", arguments),
        format("matmul [3, 4, 1] [256, 1, 1] 98304 (a, b, c, 300, 400, 208%s)", nulls(written)));
    assert_error(try_import(new_cache(), entry, NULL, "1"), TC_ERROR_ARGUMENT, "has one already");

    entry = imported(entry_of(written, "matmul_cluster"), NULL, grid);
    assert_contains(launched(written, entry, "pppiii", arguments),
                    release(written) == 2 ? "matmul [3, 8, 1]" : "matmul [6, 4, 1]",
                    release(written) == 2 ? "cluster [1, 2, 1]" : "cluster [2, 1, 1]");
}

static void a_grid_may_use_the_symbols_of_a_refinement(void **state)
{
    const struct written_cache *written = *state;
    const char *shapes = "x: f32[rows, columns], out y: f32[rows, columns]";
    const tc_entry *entry = imported(entry_of(written, "softmax"), shapes, "rows");
    assert_string_equal(tc_entry_describe(entry)->signature, format("%s, columns: i32", shapes));
    assert_contains(launched(written, entry, "ppi", "f32[7, 9] cuda 0, f32[7, 9] cuda 0, 9"),
                    "softmax [7, 1, 1] [256, 1, 1]", "(a, b, 9, null, null)");
}

static void a_grid_may_be_written_as_in_python(void **state)
{
    static const char *const cases[][2] = {
        {"(triton.cdiv(9, 4),)", "<<<ceildiv(9, 4), 256"},
        {"((1 + 2) * 3, 4)", "<<<[(1 + 2) * 3, 4], 256"},
        {"(1 + 2) * (3), 4,", "<<<[(1 + 2) * 3, 4], 256"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tc_entry *entry = imported(entry_of(*state, "softmax"), NULL, cases[i][0]);
        assert_contains(tc_entry_describe(entry)->launch, cases[i][1]);
    }
}

static void a_bad_grid_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"BLOCK", "give its value"},     {"grid_y", "give its value"},
        {"1, 1, 1, 1", "more than 3"},   {"", "expected a number"},
        {"[1", "expected ']'"},          {"4 / 2", "write '//'"},
        {"1>>>(); k<<<1", "or the end"},
    };
    const tc_entry *entry = entry_of(*state, "softmax");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_import(new_cache(), entry, NULL, cases[i][0]), TC_ERROR_ARGUMENT,
                     "grid: ", cases[i][1]);
    }
}

static void a_host_descriptor_is_made_from_a_tensor(void **state)
{
    const struct written_cache *written = *state;
    const char *arguments = "f16[100, 128] strides [192, 1] cuda 0, f16[128, 200] cuda 0, "
                            "f16[100, 200] cuda 0, 128, 2, 4, 1";
    const tc_entry *entry = entry_of(written, "host_descriptors");
    assert_contains(launched(written, entry, "miillmiillmiilli", arguments),
                    format("(map(a type 6 swizzle 3 128:0:64 100:384:64), 100, 128, 192, 1, "
                           "map(b type 6 swizzle 3 200:0:64 128:400:64), 128, 200, 200, 1, "
                           "map(c type 6 swizzle 3 200:0:64 100:400:64), 100, 200, 200, 1, 128%s)",
                           nulls(written)));
    assert_error(launch(load(entry, 0), "f16[8, 4] cuda 0, f16[8, 8] cuda 0, f16[8, 8] cuda 0, "
                                        "16, 1, 1, 1"),
                 TC_ERROR_LAYOUT, "stride0 % 8 == 0");
}

static void global_scratch_is_workspace_for_each_cell_of_the_grid(void **state)
{
    const struct written_cache *written = *state;
    const tc_entry *entry = imported(entry_of(written, "device_descriptors"), NULL, "1 + 1, 3");
    struct call call = call_of(F32 F32 "16, 16");
    size_t size = 0;
    assert_ok(tc_workspace_size(entry, call.args, call.count, &size));
    assert_int_equal(size, 2 * 3 * 256);
    assert_contains(launched(written, entry, "ppii", F32 F32 "16, 16, workspace 1536"),
                    has_names(written) ? "(a, b, 16, 16, e, null)" : "(a, b, 16, 16, e)");
}

static void a_tuple_is_flattened_and_attributes_are_kept(void **state)
{
    const struct written_cache *written = *state;
    assert_string_equal(
        launched(written, entry_of(written, "tuple"), "ppf", F32 F32 "0.5, 5, 1, 1"),
        format("fill [5, 1, 1] [128, 1, 1] 0 (a, b, 0.5%s) cooperative programmatic",
               nulls(written)));
}

static void entries_that_dropped_different_arguments_are_no_variants(void **state)
{
    const struct written_cache *written = *state;
    const char *path = new_cache();
    assert_ok(try_import(path, entry_of(written, "step_in_x"), NULL, "1"));
    assert_error(try_import(path, entry_of(written, "step_in_y"), NULL, "1"), TC_ERROR_ARGUMENT,
                 "None or 1", has_names(written) ? "different ones" : "does not record");
    assert_ok(try_import(path, entry_of(written, "step_in_x"), NULL, "2"));

    tc_change *change = begin_change(new_cache(), "k", TC_WRITE_NEW);
    assert_ok(tc_change_add_entry(change, entry_of(written, "step_in_x"), NULL, NULL));
    assert_ok(tc_change_add_entry(change, entry_of(written, "step_in_y"), NULL, NULL));
    assert_error(tc_commit_change(change, NULL), TC_ERROR_ARGUMENT, "None or 1");
    tc_free_change(change);
}

static void of_two_specialisations_the_stricter_is_chosen_if_it_fits(void **state)
{
    const struct written_cache *written = *state;
    const char *path = new_cache();
    const char *const labels[] = {"add", "add_unaligned"};
    const char *const calls[] = {F32 F32 F32 "16", F32 F32 F32 "17"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        assert_ok(try_import(path, entry_of(written, labels[i]), NULL, "ceildiv(n, 1024)"));
    }
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const tc_entry *chosen = NULL;
        assert_ok(lookup(view(path), "k", calls[i], &chosen));
        assert_string_equal(tc_entry_describe(chosen)->key, triton_key(written, labels[i]));
    }
}

int run_triton_tests(struct written_cache *written)
{
    const struct {
        long first_release; /* N, of the first 3.N that can write what it needs */
        struct CMUnitTest test;
    } all[] = {
        {2, cmocka_unit_test(every_entry_is_listed_with_its_config_and_source)},
        {2, cmocka_unit_test(assumptions_become_alignments_and_constraints)},
        {2, cmocka_unit_test(in_place_the_grid_follows_the_arguments)},
        {2, cmocka_unit_test(an_import_fixes_the_grid)},
        {5, cmocka_unit_test(a_grid_may_use_the_symbols_of_a_refinement)},
        {2, cmocka_unit_test(a_grid_may_be_written_as_in_python)},
        {2, cmocka_unit_test(a_bad_grid_is_refused)},
        {4, cmocka_unit_test(a_host_descriptor_is_made_from_a_tensor)},
        {4, cmocka_unit_test(global_scratch_is_workspace_for_each_cell_of_the_grid)},
        {4, cmocka_unit_test(a_tuple_is_flattened_and_attributes_are_kept)},
        {2, cmocka_unit_test(entries_that_dropped_different_arguments_are_no_variants)},
        {5, cmocka_unit_test(of_two_specialisations_the_stricter_is_chosen_if_it_fits)},
    };
    struct CMUnitTest tests[COUNT_OF(all)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (release(written) >= all[i].first_release) {
            tests[count++] = all[i].test;
        }
    }
    return run_tests_on(written, tests, count);
}
