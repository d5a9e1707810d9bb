/* `tilecache check`. Whether it agrees with tc_lookup is for test/lib/dispatch/gaps.c. */
#include "tool/support/tool.h"

static void add(const char *signature, const char *target)
{
    tool_add(idle_kernel(), "k", signature, format("--append --target %s", target));
}

static void gaps_are_summed_up_for_each_target(void **state)
{
    (void)state;
    add("x: f16[m, n] where m <= 100", "sm_90");
    add("x: f16[150, 4096]", "sm_90");
    add("x: f16[m, n] where m > 200", "compute_80");
    assert_contains(tool_succeeds("check k m=1..100,150,256..4096:256 n=4096 --target sm_90"),
                    "k(x: f16[m, n])", "sm_90: 117 of 117 shapes");

    const char *words = "check k m=1..1000000 n=4096 --target sm_90 --target sm_80";
    assert_contains(tool_outcome("%s", words).out, "  n=4096 m=101..149\n", "m = 101",
                    "  n=4096 m=151..200\n", "m=524288..1000000\n", "32-bit", "m=1..200\n");
    struct outcome outcome = tool_reports_failure("%s --json", words);
    assert_string_equal(json_at(outcome.out, "gap_count"), "475913");
    assert_string_equal(json_at(outcome.out, "targets.0.ranges.0.shape_count"), "49");
    assert_string_equal(json_at(outcome.out, "targets.1.range_count"), "2");
}

static void gaps_are_written_as_a_list_of_shapes(void **state)
{
    (void)state;
    add("x: f32[m, n], alpha: f32 where m % 2 == 0", "host");
    assert_string_equal(tool_outcome("check k m=1..4 n=8,9 alpha=0.5 --target host --gaps -").out,
                        "[{\"alpha\":\"0.5\",\"m\":[1,3],\"n\":8},"
                        "{\"alpha\":\"0.5\",\"m\":[1,3],\"n\":9}]\n");
    const char *path = scratch_path("gaps.json");
    struct outcome outcome = tool_outcome("check k m=1..300000 n=1 --target host --gaps %s", path);
    assert_contains(outcome.out, "and 149980 more ranges");
    assert_contains(outcome.err, "only the first 10000 gaps");

    tool_fails("check k m=1..4 n=8,9 --target host --gaps %s", path);
    assert_contains(tool_fails("check k --shapes %s --target host", path), "4 of 4 shapes");
    path = scratch_text("shapes.csv", "m,n\n2,8\n3,8\n");
    assert_contains(tool_fails("check k --shapes %s --target host", path), "1 of 2 shapes");
}

static void a_record_is_checked_call_by_call(void **state)
{
    (void)state;
    add("x: f32[n] where n < 8", "sm_90");
    const char *path = scratch_path("calls.jsonl");
    tc_cache *cache = open_cache_with(current_cache(), TC_OPEN_RECORD_SHAPES, "sm_90");
    for (int64_t n = 7; n <= 8; n++) {
        tc_tensor x = {.device = {TC_DEVICE_CUDA, 0}, .ndim = 1, .dtype = TC_F32, .shape = &n};
        tc_arg arg = tc_arg_tensor(&x);
        const tc_entry *entry;
        tc_lookup(cache, "k", &arg, 1, &entry);
    }
    assert_ok(tc_save_shapes(cache, path));
    tc_close_cache(cache);
    assert_contains(tool_fails("check k --shapes %s --target sm_90 --gaps %s", path, path),
                    "1 of 2 shapes");
    assert_contains(tool_fails("check k --shapes %s --target sm_90", path), "1 of 1 shapes");
    add("x: f32[8]", "sm_90");
    tool_succeeds("check k --shapes %s --target sm_90", path);
}

static void the_calls_are_never_guessed(void **state)
{
    (void)state;
    add("x: f16[1]", "sm_90");
    assert_contains(tool_fails("check k m=1 --target sm_90"), "--signature");
    tool_succeeds("check k m=1 --target sm_90 --signature 'x: f16[m]'");
    add("x: f16[m] where m < 4", "sm_90");
    add("x: f32[m]", "sm_90");
    assert_contains(tool_fails("check k m=1..9 --target sm_90"), "several calls", "f16", "f32");
    assert_contains(tool_fails("check k m=1..9 --target sm_90 --signature 'x: f16[m]'"), "6 of 9");
    assert_contains(tool_fails("check new m=1..9 --target sm_90 --signature 'x: f16[m]'"),
                    "9 of 9");
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    static const char *const mistakes[][2] = {
        {"m=9..1 n=1", "rising ranges"},
        {"m=1..9:0 n=1", "rising ranges"},
        {"m=1, n=1", "rising ranges"},
        {"m=0..9223372036854775807 n=1", "in parts"},
        {"m=1..2000000 n=1..2000000", "combinations"},
        {"m=1", "n has no value"},
        {"x=x.npy", "reads no tensors"},
        {"m=1 n=1 q=1 --signature 'x: f32[m, n]'", "no parameter or symbol q"},
    };
    add("x: f32[m, n]", "sm_90");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_contains(tool_fails("check k --target sm_90 %s", mistakes[i][0]), mistakes[i][1]);
    }
    assert_contains(tool_is_misused("check k m=1 n=1"), "--target");
    assert_contains(tool_is_misused("check k m=1 n=1 --target h100"), "such as sm_90");
}

static void a_name_that_is_still_to_come_takes_files_and_optional_tensors(void **state)
{
    (void)state;
    add("x: f16[m]", "sm_90");
    const char *path = scratch_text("shapes.csv", "m\n16\n32\n");
    const char *words = "check new --target sm_90 --signature 'x: f16[m], optional bias: f16[m]'";
    assert_contains(tool_fails("%s --shapes %s", words, path), "2 of 2 shapes");
    assert_contains(tool_fails("%s m=1..9 bias=zeros", words), "9 of 9 shapes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(gaps_are_summed_up_for_each_target),
        tool_test(gaps_are_written_as_a_list_of_shapes),
        tool_test(a_record_is_checked_call_by_call),
        tool_test(the_calls_are_never_guessed),
        tool_test(mistakes_are_explained),
        tool_test(a_name_that_is_still_to_come_takes_files_and_optional_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
