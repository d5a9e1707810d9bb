/* Where a sequence runs, what it refuses, and what a failure leaves behind. */
#include <unistd.h>

#include "lib/harness/harness.h"
#include "lib/harness/steps.h"

static const tc_device host = {TC_DEVICE_HOST, 0};
static const tc_device second_gpu = {TC_DEVICE_CUDA, 1};

static struct steps *open_three(void)
{
    struct steps *steps = open_steps();
    set(steps, 0, STEP("zeroed", .n = 8));
    set(steps, 1, STEP("ffi", .n = 8));
    set(steps, 2, STEP("call", .n = 8));
    return steps;
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    struct steps *steps = open_steps();
    tc_sequence *sequence = steps->sequence;
    assert_error(tc_new_sequence(NULL, &sequence), TC_ERROR_ARGUMENT, "NULL");
    assert_null(sequence);
    assert_error(tc_new_sequence(steps->cache, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_sequence_set(NULL, 0, "cubin", NULL, 0), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_sequence_set(steps->sequence, 0, NULL, NULL, 0), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_sequence_truncate(NULL, 0), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_sequence_truncate(steps->sequence, 1), TC_ERROR_ARGUMENT, "length is 0");
    assert_error(tc_sequence_launch(NULL, NULL), TC_ERROR_ARGUMENT, "NULL");
    tc_free_sequence(NULL);
    close_steps(steps);
}

static void a_failed_set_changes_nothing(void **state)
{
    (void)state;
    struct steps *steps = open_three();
    assert_rebuilt(steps);
    for (size_t index = 0; index <= steps->length; index++) {
        assert_status(try_set(steps, index, STEP("absent", .n = 8)), TC_ERROR_NO_MATCH);
        assert_error(try_set(steps, index, STEP("cubin", .n = 8, .device = second_gpu)),
                     TC_ERROR_ARGUMENT, "a sequence of its own");
        assert_error(try_set(steps, index, STEP("host", .n = 8, .device = host)), TC_ERROR_ARGUMENT,
                     "a sequence of its own");
        struct call call = call_of("f32[8] null cuda 0, f32[8] cuda 0, 0");
        assert_status(tc_sequence_set(steps->sequence, index, "cubin", call.args, call.count),
                      TC_ERROR_ARGUMENT);
    }
    assert_error(try_set(steps, 4, STEP("cubin", .n = 8)), TC_ERROR_ARGUMENT, "the next is 3");
    struct cost cost = replay(steps);
    assert_int_equal(cost.builds + cost.captures + cost.patches, 0);
    close_steps(steps);
}

static void a_step_that_cannot_run_is_named_and_can_be_mended(void **state)
{
    (void)state;
    const struct {
        struct step good;
        struct step bad;
        tc_status status;
        const char *reason;
    } cases[] = {
        {STEP("ffi", .n = 8), STEP("ffi", .n = 8, .a = -1), TC_ERROR_ARGUMENT, "a is -1"},
        {STEP("call", .n = 8), STEP("call", .n = 8, .a = CALL_SYNCS), TC_ERROR_KERNEL,
         "cannot be captured"},
    };
    struct steps *steps = open_three();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set(steps, 1, cases[i].good);
        replay(steps);
        set(steps, 1, cases[i].bad);
        for (int attempt = 0; attempt < 2; attempt++) {
            assert_error(try_like_dispatch(steps, launch_steps), cases[i].status, "step 1",
                         cases[i].bad.name, cases[i].reason);
        }
        set(steps, 1, cases[i].good);
        assert_rebuilt(steps);
    }
    assert_error(try_set(steps, 1, STEP("cluster", .n = 7)), TC_ERROR_NO_MATCH, "multiple of 2");
    close_steps(steps);
}

static void host_steps_run_in_turn_with_no_driver_call(void **state)
{
    (void)state;
    long calls_before = fake_calls(NULL);
    struct steps *steps = open_steps();
    set(steps, 0, STEP("host", .n = 8, .a = 1, .device = host));
    set(steps, 1, STEP("host", .n = 0, .a = 2, .device = host));
    set(steps, 2, STEP("host", .n = 4, .a = 3, .device = host));
    probe.calls = 0;
    assert_ok(launch_steps(steps));
    assert_int_equal(probe.calls, 2);
    assert_int_equal(probe.words[2], 3);
    assert_int_equal(probe.words[3], 4);

    float *y = (float *)(uintptr_t)probe.words[1];
    y[0] = 1;
    probe.call_result = -1;
    assert_error(launch_steps(steps), TC_ERROR_KERNEL, "step 0");
    probe.call_result = 0;
    assert_int_equal(probe.calls, 3);
    assert_true(y[0] == 0);
    close_steps(steps);
    assert_int_equal(fake_calls(NULL), calls_before);
}

static void an_emptied_sequence_can_move(void **state)
{
    (void)state;
    struct steps *steps = open_three();
    assert_rebuilt(steps);
    truncate_steps(steps, 0);
    for (size_t i = 0; i < 3; i++) {
        set(steps, i, STEP("call", .n = 8, .device = second_gpu));
    }
    assert_rebuilt(steps);
    truncate_steps(steps, 1);
    set(steps, 0, STEP("host", .n = 8, .device = host));
    assert_runs(launch_steps(steps), ANY_TAG);
    close_steps(steps);
}

static void the_stream_must_be_the_devices_and_the_context_is_kept(void **state)
{
    (void)state;
    struct steps *steps = open_three();
    tc_stream own = fake_stream(fake_primary_context(0));
    fake_set_context(fake_other_context(1));
    record_launches("");
    assert_error(tc_sequence_launch(steps->sequence, fake_stream(fake_primary_context(1))),
                 TC_ERROR_ARGUMENT, "belongs to device 1");
    assert_error(tc_sequence_launch(steps->sequence, fake_destroyed_stream()), TC_ERROR_ARGUMENT,
                 "not usable");
    assert_string_equal(recorded_launches(), "");

    record_launches("");
    assert_ok(tc_sequence_launch(steps->sequence, own));
    assert_ptr_equal(last_launch().stream, own);
    assert_ptr_equal(fake_current_context(), fake_other_context(1));
    fake_set_context(NULL);
    close_steps(steps);
}

static tc_status capture_and_launch(struct steps *steps)
{
    tc_stream stream = fake_stream(fake_primary_context(0));
    cu_graph graph = NULL;
    cu_executable executable = NULL;
    fake_set_context(fake_primary_context(0));
    assert_int_equal(driver.cuStreamBeginCapture(stream, 0), DRIVER_SUCCESS);
    assert_ok(tc_sequence_launch(steps->sequence, stream));
    assert_int_equal(driver.cuStreamEndCapture(stream, &graph), DRIVER_SUCCESS);
    assert_int_equal(driver.cuGraphInstantiateWithFlags(&executable, graph, 0), DRIVER_SUCCESS);
    assert_int_equal(driver.cuGraphLaunch(executable, stream), DRIVER_SUCCESS);
    driver.cuGraphExecDestroy(executable);
    driver.cuGraphDestroy(graph);
    fake_set_context(NULL);
    return TC_OK;
}

static void the_callers_capture_gets_the_steps_and_loses_no_change(void **state)
{
    (void)state;
    struct steps *steps = open_three();
    assert_rebuilt(steps);
    set(steps, 1, STEP("ffi", .n = 9));
    assert_ok(try_like_dispatch(steps, capture_and_launch));
    assert_int_equal(replay(steps).patches, 1);
    close_steps(steps);
}

static void patch_on_an_older_driver(void *context)
{
    (void)context;
    fake_hide("cuGraphNodeGetDependencies_12030");
    struct steps *steps = open_three();
    replay(steps);
    set(steps, 2, STEP("call", .n = 9));
    _exit(replay(steps).patches == 1 && fake_calls("cuGraphNodeGetDependencies") > 0 ? 0 : 1);
}

/* It must come first, since a process opens the driver once. */
static void a_driver_with_no_kinds_of_edge_will_do(void **state)
{
    (void)state;
    steps_cache();
    assert_int_equal(wait_for_child(start_child(patch_on_an_older_driver, NULL)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_with_no_kinds_of_edge_will_do),
        cmocka_unit_test(wrong_calls_are_refused),
        cmocka_unit_test(a_failed_set_changes_nothing),
        cmocka_unit_test(a_step_that_cannot_run_is_named_and_can_be_mended),
        cmocka_unit_test(host_steps_run_in_turn_with_no_driver_call),
        cmocka_unit_test(an_emptied_sequence_can_move),
        cmocka_unit_test(the_stream_must_be_the_devices_and_the_context_is_kept),
        cmocka_unit_test(the_callers_capture_gets_the_steps_and_loses_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
