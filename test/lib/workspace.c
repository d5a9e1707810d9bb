/* Workspace, and memory that is cleared before a launch. */
#include <string.h>

#include <tilecache/sequence.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"

/* With n = 10 these take 40 bytes, padding up to 256, and 10 bytes. */
#define TWO_PARTS "workspace sums: f32[n], out y: f32[n], zeroed workspace flags: u8[n]"

enum { DIRT = 0xa5 };

static void assert_filled(const void *memory, size_t start, size_t end, int value)
{
    for (size_t i = start; i < end; i++) {
        assert_int_equal(((const unsigned char *)memory)[i], value);
    }
}

static size_t workspace_size(const tc_entry *entry, const char *args)
{
    struct call call = call_of(args);
    size_t bytes = SIZE_MAX;
    assert_ok(tc_workspace_size(entry, call.args, call.count, &bytes));
    return bytes;
}

static void the_size_follows_from_the_arguments(void **state)
{
    (void)state;
    const tc_entry *entry = host_entry(TWO_PARTS);
    assert_int_equal(workspace_size(entry, "f32[10] null"), 266);
    assert_int_equal(workspace_size(entry, "f32[65]"), 512 + 65);
    assert_int_equal(workspace_size(entry, "none, 10"), 266);
    assert_int_equal(workspace_size(entry, "f32[0]"), 0);
    assert_int_equal(workspace_size(host_entry("x: f32[n]"), "f32[10]"), 0);
}

static void parts_are_cut_from_one_argument(void **state)
{
    (void)state;
    struct call call = call_of("f32[10], workspace 266");
    void *workspace = memset(memory_of(call, 1), DIRT, CALL_MEMORY_SIZE);
    assert_runs(tc_launch(host_kernel(TWO_PARTS), call.args, call.count, NULL), ANY_TAG);
    assert_int_equal(probe.words[0], (uintptr_t)workspace);
    assert_int_equal(probe.words[1], (uintptr_t)memory_of(call, 0));
    assert_int_equal(probe.words[2], (uintptr_t)workspace + 256);

    assert_filled(workspace, 0, 256, DIRT);
    assert_filled(workspace, 256, 266, 0);
    assert_filled(workspace, 266, CALL_MEMORY_SIZE, DIRT);
}

static void an_unsuitable_workspace_is_refused(void **state)
{
    (void)state;
    tc_kernel *kernel = host_kernel(TWO_PARTS);
    assert_refused(launch(kernel, "f32[10]"), TC_ERROR_ARGUMENT, "266 bytes", "tc_arg_workspace");
    assert_refused(launch(kernel, "f32[10], workspace 265"), TC_ERROR_ARGUMENT, "266", "got 265");
    assert_refused(launch(kernel, "f32[10], workspace 266 null"), TC_ERROR_ARGUMENT, "workspace");
    assert_refused(launch(kernel, "f32[10], workspace 266 + 1"), TC_ERROR_LAYOUT, "not aligned");
}

static void an_unneeded_workspace_is_ignored(void **state)
{
    (void)state;
    assert_runs(launch(host_kernel("x: f32[n]"), "f32[4], workspace 64 + 1"), ANY_TAG);
}

static void variants_that_need_more_do_not_fit(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *frugal = add_probe(path, "k", 1, "out y: f32[n]");
    const char *hungry = add_probe(path, "k", 2, "out y: f32[8], workspace w: u8[1000]");
    add_probe(path, "k", 3, "out y: f16[8], workspace w: u8[5000]");
    tc_cache *cache = view(path);
    assert_string_equal(chosen_id(cache, "k", "f32[8]"), frugal);
    assert_string_equal(chosen_id(cache, "k", "f32[8], workspace 999"), frugal);
    assert_string_equal(chosen_id(cache, "k", "f32[8], workspace 1000 null"), hungry);

    size_t bytes = 0;
    assert_ok(tc_max_workspace_size(cache, "k", call_of("f32[8]").args, 1, &bytes));
    assert_int_equal(bytes, 1000);
    assert_ok(tc_max_workspace_size(cache, "k", call_of("f32[9]").args, 1, &bytes));
    assert_int_equal(bytes, 0);
    assert_error(tc_max_workspace_size(cache, "k", call_of("i8[8]").args, 1, &bytes),
                 TC_ERROR_NO_MATCH, "i8");
}

static void a_kernel_that_accumulates_gives_the_same_result_twice(void **state)
{
    (void)state;
    const char *path = new_cache();
    publish(path, "sum", compile_kernel("int call(int *total, int x) { *total += x; return 0; }"),
            "zeroed out total: i32[], x: i32");
    tc_cache *cache = view(path);
    struct call call = call_of("i32[], 5");
    for (int round = 0; round < 2; round++) {
        assert_ok(tc_dispatch(cache, "sum", call.args, call.count, NULL));
        assert_int_equal(*(const int32_t *)memory_of(call, 0), 5);
    }
}

/* The fake driver runs no code, so this does the work of the kernel "split". */
static void add_to_total(const struct fake_launch *launch, void *context)
{
    (void)context;
    assert_string_equal(launch->name, "split");
    **(int32_t **)launch->params[0] += (int32_t)launch->grid[0];
}

static tc_cache *cache_where_split_k_wins(void)
{
    const char *path = new_cache();
    const char *cubin = stand_in_cubin("sm_90", "whole(8) split(8)");
    const tc_kernel_file whole = {
        .path = cubin, .signature = "out total: i32[]", .launch = "whole<<<1, 32>>>(total)"};
    const tc_kernel_file split = {
        .path = cubin, .signature = "zeroed out total: i32[]", .launch = "split<<<5, 32>>>(total)"};
    const char *ids[] = {publish_file(path, "sum", TC_WRITE_APPEND, whole),
                         publish_file(path, "sum", TC_WRITE_APPEND, split)};

    tc_measurement measurement = TC_MEASUREMENT_INIT;
    measurement.target = "sm_90";
    measurement.gpu_model = "Fake GPU";
    tc_change *change = begin_change(path, "sum", TC_WRITE_APPEND);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        measurement.latency_ns = i == 0 ? 2000 : 1000;
        assert_ok(tc_change_measure(change, ids[i], &measurement));
    }
    commit(change);
    return view(path);
}

static void a_split_k_winner_gives_the_same_result_on_every_replay(void **state)
{
    (void)state;
    struct call call = call_of("i32[] cuda 0");
    int32_t *total = memset(memory_of(call, 0), DIRT, sizeof *total);
    tc_sequence *sequence = NULL;
    assert_ok(tc_new_sequence(cache_where_split_k_wins(), &sequence));
    assert_ok(tc_sequence_set(sequence, 0, "sum", call.args, call.count));

    fake_declare_kernel((struct fake_kernel){"split", {8}, 0});
    fake_watch_launches(add_to_total, NULL);
    for (long replays = 1; replays <= 2; replays++) {
        assert_ok(tc_sequence_launch(sequence, NULL));
        assert_int_equal(fake_calls("cuGraphLaunch"), replays);
        assert_int_equal(*total, 5);
    }
    fake_watch_launches(NULL, NULL);
    tc_free_sequence(sequence);
}

static void a_gpu_output_is_cleared_on_the_callers_stream(void **state)
{
    (void)state;
    tc_stream stream = fake_stream(fake_primary_context(0));
    struct call call = call_of("f16[3, 5] byte_offset 16 cuda 0");
    assert_runs(tc_launch(gpu_kernel("zeroed out y: f16[m, n]"), call.args, call.count, stream),
                ANY_TAG);
    struct fake_memset clearing = fake_last_memset();
    assert_int_equal(clearing.address, (uintptr_t)memory_of(call, 0) + 16);
    assert_int_equal(clearing.size, 30);
    assert_ptr_equal(clearing.stream, stream);
    assert_ptr_equal(clearing.context, fake_primary_context(0));
}

static void a_refused_launch_clears_nothing(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel("zeroed out y: f32[n], x: f32[n]");
    long clearings = fake_calls("cuMemsetD8Async");
    assert_refused(launch(kernel, "f32[4] cuda 0, f32[5] cuda 0"), TC_ERROR_ARGUMENT, "of x");

    struct call call = call_of("f32[4] cuda 0, f32[4] cuda 0");
    assert_refused(tc_launch(kernel, call.args, call.count, fake_stream(fake_primary_context(1))),
                   TC_ERROR_ARGUMENT, "stream");
    assert_int_equal(fake_calls("cuMemsetD8Async"), clearings);
}

static void an_output_that_is_left_out_is_not_cleared(void **state)
{
    (void)state;
    assert_runs(launch(host_kernel("optional zeroed out a: f32[n], out b: f32[n]"), "none, f32[4]"),
                ANY_TAG);
}

static void a_failure_to_clear_stops_the_launch(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel("zeroed out y: f32[n]");
    fake_fail("cuMemsetD8Async", FAKE_ERROR_INVALID_VALUE);
    assert_refused(launch(kernel, "f32[4] cuda 0"), TC_ERROR_DRIVER, "CUDA_ERROR_INVALID_VALUE");
    fake_fail("cuMemsetD8Async", DRIVER_SUCCESS);
    assert_int_equal(fake_context_depth(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_size_follows_from_the_arguments),
        cmocka_unit_test(parts_are_cut_from_one_argument),
        cmocka_unit_test(an_unsuitable_workspace_is_refused),
        cmocka_unit_test(an_unneeded_workspace_is_ignored),
        cmocka_unit_test(variants_that_need_more_do_not_fit),
        cmocka_unit_test(a_kernel_that_accumulates_gives_the_same_result_twice),
        cmocka_unit_test(a_split_k_winner_gives_the_same_result_on_every_replay),
        cmocka_unit_test(a_gpu_output_is_cleared_on_the_callers_stream),
        cmocka_unit_test(a_refused_launch_clears_nothing),
        cmocka_unit_test(an_output_that_is_left_out_is_not_cleared),
        cmocka_unit_test(a_failure_to_clear_stops_the_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
