/*
 * For each operation and every N: fails the Nth allocation, system call and driver call, once and
 * persistently, and kills a writer before its Nth write. Each trial has a process of its own.
 *
 *     sweep [STRIDE [TEXT]]
 *
 * Only one place in STRIDE is tried, so 1 is the whole sweep. TEXT selects operations by name.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "robustness/faults/operations/operations.h"

enum { USUAL_STRIDE = 17, MAX_OPERATIONS = 100, MAX_FAILURES_SHOWN = 4 };

struct tally {
    long faults[FAULT_KIND_COUNT];
    long failures;
};

static const char *const kind_names[] = {"allocation", "system call", "driver call", "kill"};

static const struct operation *const tables[] = {
    reading_operations,  running_operations,  deploying_operations,
    producer_operations, sequence_operations, writing_operations,
#ifdef __x86_64__ /* which the saved HIP libraries are built for */
    hip_operations,
#endif
};

static long stride = USUAL_STRIDE;
static const char *wanted = "";
static long swept_count;
static const struct operation *subject;
static struct tally *tally; /* of the subject; shared with the process that sweeps it */
static struct tally total;

static void check_after_failure(void)
{
    assert_old_or_new(workplace);
}

static void write_and_check(void)
{
    subject->run();
    assert_new(workplace);
}

static void recover(void *context)
{
    (void)context;
    assert_old_or_new(workplace);
    run_observed(write_and_check, only_yield);
}

static struct script script_of_subject(void)
{
    return subject->outline ? (struct script){write_and_check, check_after_failure}
                            : (struct script){.run = subject->run};
}

static bool survives(struct plan plan)
{
    if (subject->outline) {
        restore_workplace();
    }
    int status = run_trial(script_of_subject(), plan);
    tally->faults[plan.kind] += trial_met_fault();
    /* A record's hash follows the clock, so a trial may make one directory fewer, and end early. */
    bool was_killed = plan.kind == KILL && trial_met_fault();
    if (status != (was_killed ? STATUS_SIGNALLED + SIGKILL : 0)) {
        print_error("\nthe trial ended with status %d", status);
        return false;
    }
    return plan.kind != KILL || wait_for_child(start_child(recover, NULL)) == 0;
}

/* Operations share their first places, so each tries other ones. */
static bool is_chosen(long place, bool persists)
{
    return (place + swept_count + (persists ? stride / 2 : 0)) % stride == 0;
}

static void sweep_places(enum fault_kind kind, bool persists)
{
    int failures = 0;
    for (long place = 1; place <= count_places(kind) && failures < MAX_FAILURES_SHOWN; place++) {
        if (is_chosen(place, persists) && !survives((struct plan){kind, place, persists})) {
            print_error("\nthat was \"%s\", at %s %ld%s\n\n", subject->name, kind_names[kind],
                        place, persists ? " and all after it" : "");
            failures++;
        }
    }
    tally->failures += failures;
}

static void sweep_subject(void *context)
{
    (void)context;
    set_up_operation(subject);
    assert_int_equal(rehearse(script_of_subject()), 0);
    for (enum fault_kind kind = ALLOCATION; kind < KILL; kind++) {
        sweep_places(kind, false);
        sweep_places(kind, true);
    }
    if (subject->outline) {
        assert_true(count_places(KILL) > 0);
        sweep_places(KILL, false);
    }
    assert_true(count_places(ALLOCATION) > 0 && count_places(SYSTEM_CALL) > 0);
}

static void print_row(const char *name, const struct tally *row)
{
    print_message("figure: %-34s %11ld %12ld %12ld %6ld\n", name, row->faults[ALLOCATION],
                  row->faults[SYSTEM_CALL], row->faults[DRIVER_CALL], row->faults[KILL]);
}

static void every_fault_is_survived(void **state)
{
    subject = *state;
    swept_count++;
    *tally = (struct tally){0};
    run_in_child(sweep_subject, NULL);
    print_row(subject->name, tally);
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        total.faults[kind] += tally->faults[kind];
    }
    assert_int_equal(tally->failures, 0);
}

static void every_wrapped_call_is_made(void **state)
{
    (void)state;
    print_row("all", &total);
    if (wanted[0] != '\0') {
        skip_because("only some operations were swept");
    }
    for (char *names = format("%s", SWEPT_CALLS); names;) {
        const char *name = strsep(&names, " ");
        if (!was_rehearsed(name)) {
            fail_test("no operation calls %s; add one that does, or stop wrapping it", name);
        }
    }
}

int main(int argc, char **argv)
{
    stride = argc > 1 ? strtol(argv[1], NULL, 10) : stride;
    wanted = argc > 2 ? argv[2] : wanted;
    assert_true(stride > 0);
    struct CMUnitTest tests[MAX_OPERATIONS + 1];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct operation *row = tables[i]; row->name; row++) {
            if (strstr(row->name, wanted)) {
                assert_true(count < MAX_OPERATIONS);
                tests[count++] = (struct CMUnitTest){row->name, every_fault_is_survived,
                                                     .initial_state = (void *)row};
            }
        }
    }
    tests[count++] = (struct CMUnitTest)cmocka_unit_test(every_wrapped_call_is_made);

    /* What all the processes share must be made before any is forked. */
    tally = shared_memory(sizeof *tally);
    start_trials();
    scratch_directory();
    const char *title =
        stride == 1 ? "faults injected" : format("faults, at 1 place in %ld", stride);
    print_message("figure: %-34s %11s %12s %12s %6s\n", title, "allocations", "system calls",
                  "driver calls", "kills");
    return _cmocka_run_group_tests("sweep", tests, count, NULL, NULL);
}
