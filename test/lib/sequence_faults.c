/* Fails each driver call and allocation in a sequence's life, one in each run. */
#include "lib/harness/harness.h"
#include "lib/harness/steps.h"

enum fault { DRIVER_CALL, ALLOCATION };

/* It counts down only within the library's calls, and not within the test's checks. */
static struct {
    enum fault kind;
    long remaining;
    bool is_armed;
} plan;

void *__real_calloc(size_t count, size_t size);
PROBE_EXPORT void *__wrap_calloc(size_t count, size_t size);
void *__real_reallocarray(void *memory, size_t count, size_t size);
PROBE_EXPORT void *__wrap_reallocarray(void *memory, size_t count, size_t size);

static bool allocation_fails(void)
{
    return plan.is_armed && plan.kind == ALLOCATION && plan.remaining > 0 && --plan.remaining == 0;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_reallocarray(memory, count, size);
}

static void arm(void)
{
    plan.is_armed = true;
    if (plan.kind == DRIVER_CALL) {
        fake_fail_nth(plan.remaining, DRIVER_ERROR_OUT_OF_MEMORY);
    }
}

static void disarm(void)
{
    plan.is_armed = false;
    if (plan.kind == DRIVER_CALL) {
        plan.remaining = fake_fail_nth(0, DRIVER_SUCCESS);
    }
}

static tc_status launch_armed(struct steps *steps)
{
    arm();
    tc_status status = launch_steps(steps);
    disarm();
    return status;
}

static void launch_until_done(struct steps *steps)
{
    if (try_like_dispatch(steps, launch_armed) != TC_OK) {
        assert_int_equal(plan.remaining, 0);
        replay(steps);
    }
}

static void set_until_done(struct steps *steps, size_t index, struct step step)
{
    arm();
    tc_status status = try_set(steps, index, step);
    disarm();
    if (status != TC_OK) {
        assert_int_equal(plan.remaining, 0);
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

/* Returns how many places there are to fail in. */
static long sweep(enum fault kind)
{
    for (long count = 1;; count++) {
        plan.kind = kind;
        plan.remaining = count;
        live_a_life();
        if (plan.remaining > 0) {
            return count - 1;
        }
    }
}

static void any_driver_call_may_fail(void **state)
{
    (void)state;
    assert_true(sweep(DRIVER_CALL) > 100);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    assert_true(sweep(ALLOCATION) > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_driver_call_may_fail),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
