/*
 * The order of syncs, links and renames, by what it is for: if the power fails at any step of a
 * writer, the old state or the new survives, and once the writer has reported success, the new.
 */
#include <signal.h>
#include <string.h>

#include "robustness/faults/operations/operations.h"
#include "robustness/faults/operations/stores.h"
#include "robustness/faults/support/disk_model.h"

static const struct operation *writer;
static long *survivor_count; /* shared with children */
static long writes_until_death;

static void check_survivors(void (*check)(const char *root))
{
    *survivor_count += visit_survivors(check);
}

static struct fault follow(const struct system_call *call)
{
    if (call->writes && --writes_until_death == 0) {
        raise(SIGKILL);
    }
    if (call_is(call, "rename") && strstr(call->path, ".json")) {
        fail_test("%s is renamed into place, which could overwrite another writer's", call->path);
    }
    inject_faults(NULL);
    note_call(call);
    inject_faults(follow);
    return (struct fault){0};
}

static struct fault lose_power_first(const struct system_call *call)
{
    inject_faults(NULL);
    if (call->writes) {
        check_survivors(assert_old_or_new);
    }
    follow(call);
    inject_faults(lose_power_first);
    return (struct fault){0};
}

static void lose_power_at_each_step(void *context)
{
    (void)context;
    set_up_operation(writer);
    start_disk_model(workplace);
    run_observed(writer->run, lose_power_first);
    check_survivors(assert_new);
}

static void write_and_die(void *step)
{
    writes_until_death = *(const long *)step;
    run_observed(writer->run, follow);
}

/* What the dead writer left looks finished, but may not be on disk. */
static void kill_at_each_step(void (*then)(void))
{
    set_up_operation(writer);
    for (long step = 1;; step++) {
        restore_workplace();
        start_disk_model(workplace);
        int status = wait_for_child(start_child(write_and_die, &step));
        if (status == 0) {
            return;
        }
        assert_int_equal(status, STATUS_SIGNALLED + SIGKILL);
        then();
    }
}

static void finish_the_job(void *context)
{
    (void)context;
    run_observed(writer->run, follow);
    check_survivors(assert_new);
}

static void finish_in_child(void)
{
    run_in_child(finish_the_job, NULL);
}

static void lose_power_after_a_second_try(void *context)
{
    (void)context;
    kill_at_each_step(finish_in_child);
}

static void any_writer_may_lose_power(void **state)
{
    (void)state;
    for (writer = writing_operations; writer->name; writer++) {
        *survivor_count = 0;
        print_message("%s\n", writer->name);
        run_in_child(lose_power_at_each_step, NULL);
        run_in_child(lose_power_after_a_second_try, NULL);
        print_message("figure: %-34s %4ld disks after a power loss\n", writer->name,
                      *survivor_count);
    }
}

static void collect(void)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_AGE;
    attempt(tc_gc(cache_in(workplace), &options, NULL));
}

static void collect_and_check(void *context)
{
    (void)context;
    run_observed(collect, follow);
    check_survivors(assert_old_or_new);
}

static void collect_in_child(void)
{
    run_in_child(collect_and_check, NULL);
}

static void lose_power_after_a_collection(void *context)
{
    (void)context;
    kill_at_each_step(collect_in_child);
}

static void a_collector_does_not_trust_a_dead_writers_revision(void **state)
{
    (void)state;
    for (writer = writing_operations; strcmp(writer->name, "publish a replacement") != 0;) {
        writer++;
    }
    *survivor_count = 0;
    run_in_child(lose_power_after_a_collection, NULL);
    print_message("figure: %-34s %4ld disks after a power loss\n", "gc after a dead writer",
                  *survivor_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_writer_may_lose_power),
        cmocka_unit_test(a_collector_does_not_trust_a_dead_writers_revision),
    };
    survivor_count = shared_memory(sizeof *survivor_count);
    start_trials();
    scratch_directory();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
