/* Whichever system call fails, and wherever a writer dies, a name is in its old state or its new.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "lib/faults/system_calls.h"
#include "lib/harness/harness.h"

enum { OLD_TAG = 1, NEW_TAG, OTHER_NEW_TAG, FEWEST_STEPS = 10 };
enum name_state { OLD_STATE, NEW_STATE };

struct scenario {
    const char *path;
    bool starts_empty;
    long step;
};

static tc_kernel_file new_files[] = {TC_KERNEL_FILE_INIT, TC_KERNEL_FILE_INIT};

static int set_up(void **state)
{
    (void)state;
    new_files[0].path = probe_library(NEW_TAG);
    new_files[0].signature = "x: f32[n]";
    new_files[1].path = probe_library(OTHER_NEW_TAG);
    new_files[1].signature = "x: f16[n]";
    return 0;
}

static struct scenario prepare(bool starts_empty, long step)
{
    struct scenario scenario = {new_cache(), starts_empty, step};
    if (!starts_empty) {
        add_probe(scenario.path, "k", OLD_TAG, "x: f32[n]");
    }
    return scenario;
}

static tc_status replace(const char *path, int64_t *revision)
{
    tc_change *change = NULL;
    tc_status status = tc_begin_change(path, "k", TC_WRITE_REPLACE, &change);
    for (size_t i = 0; status == TC_OK && i < COUNT_OF(new_files); i++) {
        status = tc_change_add_file(change, &new_files[i], NULL);
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, revision);
    }
    tc_free_change(change);
    return status;
}

/* Fails the test if it is neither. */
static enum name_state state_of(const struct scenario *scenario)
{
    if (scenario->starts_empty && !file_exists(scenario->path)) {
        return OLD_STATE;
    }
    assert_ok(verify(scenario->path));
    tc_cache *cache = view(scenario->path);
    size_t count = count_entries(cache, "k");
    assert_int_equal(count_entries(cache, NULL), count);
    if (count == COUNT_OF(new_files)) {
        assert_runs(dispatch(cache, "k", "f32[4]"), NEW_TAG);
        assert_runs(dispatch(cache, "k", "f16[4]"), OTHER_NEW_TAG);
        return NEW_STATE;
    }
    assert_int_equal(count, scenario->starts_empty ? 0 : 1);
    if (count == 1) {
        assert_runs(dispatch(cache, "k", "f32[4]"), OLD_TAG);
    }
    return OLD_STATE;
}

static void assert_recovers(const struct scenario *scenario)
{
    assert_ok(replace(scenario->path, NULL));
    assert_int_equal(state_of(scenario), NEW_STATE);
}

static void replace_and_die(void *context)
{
    const struct scenario *scenario = context;
    kill_at_step(scenario->step);
    assert_ok(replace(scenario->path, NULL));
}

static void sweep_kills(bool starts_empty)
{
    long kills_by_state[] = {[OLD_STATE] = 0, [NEW_STATE] = 0};
    for (long step = 1;; step++) {
        struct scenario scenario = prepare(starts_empty, step);
        int status = wait_for_child(start_child(replace_and_die, &scenario));
        if (status == 0) {
            break;
        }
        assert_int_equal(status, STATUS_SIGNALLED + SIGKILL);
        kills_by_state[state_of(&scenario)]++;
        assert_recovers(&scenario);
    }
    assert_true(kills_by_state[OLD_STATE] > FEWEST_STEPS);
    assert_true(kills_by_state[NEW_STATE] > 0);
}

static void a_writer_killed_while_creating_the_cache(void **state)
{
    (void)state;
    sweep_kills(true);
}

static void a_writer_killed_while_replacing(void **state)
{
    (void)state;
    sweep_kills(false);
}

static void sweep_failures(bool starts_empty, int error, bool persists)
{
    long step = 1;
    for (bool was_reached = true; was_reached; step++) {
        struct scenario scenario = prepare(starts_empty, step);
        fail_step(step, error, persists);
        tc_status status = replace(scenario.path, NULL);
        was_reached = step_was_reached();
        if (status == TC_OK) {
            assert_int_equal(state_of(&scenario), NEW_STATE);
        } else {
            assert_error(status, TC_ERROR_IO, strerror(error));
            state_of(&scenario);
            assert_recovers(&scenario);
        }
    }
    assert_true(step > FEWEST_STEPS);
}

static void any_one_call_of_a_writer_may_fail(void **state)
{
    (void)state;
    sweep_failures(true, EIO, false);
    sweep_failures(false, EIO, false);
}

static void the_disk_may_fill_at_any_point(void **state)
{
    (void)state;
    sweep_failures(false, ENOSPC, true);
}

static void assert_unharmed_by(fault_injector injector)
{
    for (int starts_empty = 0; starts_empty <= 1; starts_empty++) {
        struct scenario scenario = prepare(starts_empty, 0);
        int64_t revision = 0;
        inject_faults(injector);
        tc_status status = replace(scenario.path, &revision);
        inject_faults(NULL);
        assert_ok(status);
        assert_int_equal(revision, starts_empty ? 1 : 2);
        assert_int_equal(state_of(&scenario), NEW_STATE);
    }
}

static struct fault lose_every_reply(const struct system_call *call)
{
    if (call_is(call, "link")) {
        return (struct fault){EEXIST, .takes_effect = true};
    }
    return (struct fault){call_is(call, "rename") ? ENOENT : 0, .takes_effect = true};
}

static void a_link_or_rename_may_succeed_yet_report_failure(void **state)
{
    (void)state;
    assert_unharmed_by(lose_every_reply);
}

static struct fault refuse_clean_up(const struct system_call *call)
{
    return (struct fault){.error = call_is(call, "unlink") ? EBUSY : 0};
}

static void a_failed_clean_up_is_not_fatal(void **state)
{
    (void)state;
    assert_unharmed_by(refuse_clean_up);
}

static struct fault stutter(const struct system_call *call)
{
    static unsigned count;
    if (call_is(call, "close")) {
        return (struct fault){0};
    }
    return (struct fault){++count % 3 == 0 ? EINTR : 0, .is_short = true};
}

static void calls_may_be_interrupted_or_short(void **state)
{
    (void)state;
    assert_unharmed_by(stutter);
}

static void a_reader_that_fails_never_falls_back_to_old_code(void **state)
{
    (void)state;
    struct scenario upper = prepare(false, 0);
    assert_ok(replace(upper.path, NULL));
    const char *path = format("%s:%s", upper.path, prepare(false, 0).path);
    long step = 1;
    for (bool was_reached = true; was_reached; step++) {
        tc_cache *cache = NULL;
        fail_step(step, EIO, false);
        tc_status status = tc_open_cache(path, NULL, &cache);
        if (status == TC_OK) {
            status = dispatch(cache, "k", "f32[4]");
        }
        was_reached = step_was_reached();
        if (status == TC_OK) {
            assert_int_equal(probe.tag, NEW_TAG);
        } else {
            assert_error(status, TC_ERROR_IO, strerror(EIO));
        }
        if (cache) {
            assert_runs(dispatch(cache, "k", "f32[4]"), NEW_TAG);
        }
        tc_close_cache(cache);
    }
    assert_true(step > FEWEST_STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_killed_while_creating_the_cache),
        cmocka_unit_test(a_writer_killed_while_replacing),
        cmocka_unit_test(any_one_call_of_a_writer_may_fail),
        cmocka_unit_test(the_disk_may_fill_at_any_point),
        cmocka_unit_test(a_link_or_rename_may_succeed_yet_report_failure),
        cmocka_unit_test(a_failed_clean_up_is_not_fatal),
        cmocka_unit_test(calls_may_be_interrupted_or_short),
        cmocka_unit_test(a_reader_that_fails_never_falls_back_to_old_code),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
