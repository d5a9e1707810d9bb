/* What release 0.1, whose tool is $RELEASED_TOOL, does with a cache that has HIP entries. */
#include <stdlib.h>
#include <string.h>

#include "hip/support/fixtures.h"
#include "tool/support/tool.h"

static struct outcome released(const char *arguments)
{
    const char *tool = getenv("RELEASED_TOOL");
    if (!tool) {
        skip_because("RELEASED_TOOL is not set; run make test-hip-release");
    }
    return run_shell(format("'%s' %s", tool, arguments));
}

static const char *released_succeeds(const char *arguments)
{
    struct outcome outcome = released(arguments);
    if (outcome.status != 0) {
        fail_test("%s: %s%s", arguments, outcome.out, outcome.err);
    }
    return outcome.out;
}

/* "scale" has a variant for the host and a measured one for HIP. "sums" is only for HIP. */
static void fill_cache(void)
{
    const char *path = current_cache();
    import_hip_entry(path, "scale", "tilelang-cython", "scale", NULL);
    const char *id = tc_entry_describe(only_entry(view(path), "scale"))->id;
    add_timing(path, "scale", id, (struct timing){"MI210", "gfx90a", 3, 100});
    publish(path, "scale", idle_kernel(), "X: f16[m, 64], alpha: f32, Y: f32[m, 64]");
    import_hip_entry(path, "sums", "triton-3.9.0", "row_sums", NULL);
}

static void it_runs_the_other_variants_of_a_name(void **state)
{
    (void)state;
    fill_cache();
    released_succeeds("run scale m=3 alpha=1");
    released_succeeds("verify");
    const char *bundle = scratch_path("bundle");
    tool_succeeds("pack '%s'", bundle);
    released_succeeds(format("--cache '%s' run scale m=3 alpha=1", bundle));
}

static void it_refuses_a_name_that_has_no_other(void **state)
{
    (void)state;
    fill_cache();
    struct outcome outcome = released("run sums");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "does not know the ABI 'module for gfx942'; upgrade it");
}

static void what_it_writes_leaves_them_whole(void **state)
{
    (void)state;
    fill_cache();
    const char *id = tc_entry_describe(only_entry(view(current_cache()), "sums"))->id;
    released_succeeds(format(
        "add '%s' --name scale --append --signature 'X: f16[1, 64], alpha: f32, Y: f32[1, 64]'",
        idle_kernel()));
    released_succeeds("gc --older 0s");
    assert_ok(verify(current_cache()));
    assert_int_equal(count_entries(view(current_cache()), "scale"), 3);
    assert_contains(tool_succeeds("show scale --json"), "MI210");
    const tc_entry *entry = only_entry(view(current_cache()), "sums");
    assert_string_equal(tc_entry_describe(entry)->id, id);
    assert_ok(tc_check_load(entry));
}

static void the_ids_that_it_listed_still_find_their_entries(void **state)
{
    (void)state;
    static const char *const samples[][2] = {{"tilelang-cython", "scale"},
                                             {"tilelang-tvm_ffi", "matmul"},
                                             {"tilelang-rocm", "scale"},
                                             {"triton-3.6.0", "row_sums"},
                                             {"triton-3.9.0", "count_blocks"}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const char *path = hip_fixture(samples[i][0]);
        const char *listing =
            released_succeeds(format("--cache '%s' ls --json %s", path, samples[i][1]));
        const tc_entry *entry = only_entry(view(path), format("@%s", json_at(listing, "0.id")));
        assert_string_equal(tc_entry_describe(entry)->name, samples[i][1]);
        assert_null(tc_entry_describe(entry)->refusal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(it_runs_the_other_variants_of_a_name),
        tool_test(it_refuses_a_name_that_has_no_other),
        tool_test(what_it_writes_leaves_them_whole),
        tool_test(the_ids_that_it_listed_still_find_their_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
