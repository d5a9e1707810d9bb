/* A sequence's life: built, patched in each way, and rebuilt. */
#include "lib/harness/steps.h"
#include "robustness/faults/operations/operations.h"

static void prepare(void)
{
    steps_cache();
}

static tc_status launch_with_faults(struct steps *steps)
{
    begin_attempt();
    tc_status status = launch_steps(steps);
    suspend_faults();
    return status;
}

/* A launch that fails must have done nothing. */
static void launch_until_done(struct steps *steps)
{
    if (!end_attempt(try_like_dispatch(steps, launch_with_faults), TC_OK, "tc_sequence_launch")) {
        replay(steps);
    }
}

/* A step that cannot be set must leave the sequence as it was. */
static void set_until_done(struct steps *steps, size_t index, struct step step)
{
    begin_attempt();
    if (!end_attempt(try_set(steps, index, step), TC_OK, "tc_sequence_set")) {
        replay(steps);
        set(steps, index, step);
    }
}

static void live_a_life(void)
{
    struct steps *steps = open_steps();
    set_until_done(steps, 0, STEP("zeroed", .n = 8));
    set_until_done(steps, 1, STEP("sized", .n = 8));
    set_until_done(steps, 2, STEP("waiting", .n = 8));
    set_until_done(steps, 3, STEP("built in", .n = 8));
    launch_until_done(steps);

    set_until_done(steps, 0, STEP("zeroed call", .n = 8, .buffer = 1));
    set_until_done(steps, 1, STEP("sized", .n = 100));
    set_until_done(steps, 3, STEP("built in", .n = 10));
    launch_until_done(steps);

    set_until_done(steps, 2, STEP("call", .n = 8, .a = CALL_WAITS));
    launch_until_done(steps);
    set_until_done(steps, 2, STEP("ffi", .n = 8));
    launch_until_done(steps);
    set_until_done(steps, 3, STEP("cubin", .n = 8));
    launch_until_done(steps);

    /* All at once, and then one of them again. */
    for (size_t i = 1; i <= 3; i++) {
        set_until_done(steps, i, STEP("call", .n = 6));
    }
    launch_until_done(steps);
    set_until_done(steps, 1, STEP("cubin", .n = 8));
    launch_until_done(steps);
    close_steps(steps);
}

static void run_on_host(void)
{
    tc_cache *cache = open_cache(steps_cache());
    tc_sequence *sequence;
    struct call call = call_of("f32[4], f32[4], 0");
    attempt(tc_new_sequence(cache, &sequence));
    attempt(tc_sequence_set(sequence, 0, "host", call.args, call.count));
    attempt(tc_sequence_set(sequence, 1, "host", call.args, call.count));
    attempt(tc_sequence_launch(sequence, NULL));
    assert_int_equal(probe.calls, 2);
    attempt_to_free(tc_free_sequence(sequence));
    tc_close_cache(cache);
}

const struct operation sequence_operations[] = {
    {"sequence", prepare, .run = live_a_life},
    {"sequence on the host", prepare, .run = run_on_host},
    {0},
};
