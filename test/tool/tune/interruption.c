/* A run that is stopped leaves nothing behind, and goes on where it was. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/tune/support/project.h"

enum { PAUSE_MICROSECONDS = 2000, MAX_PAUSES = 30000 };

/* With a child of its own and a temporary file, as a compiler has. */
#define STALL "{ mktemp; sleep 100 & touch stalled; wait; }"

static void await_file(const char *path)
{
    for (int pauses = 0; !file_exists(path); pauses++) {
        assert_true(pauses < MAX_PAUSES);
        usleep(PAUSE_MICROSECONDS);
    }
}

/* Orphans become our children, so none is left once there is nobody to wait for. */
static void await_orphans(void)
{
    for (int pauses = 0; waitpid(-1, NULL, WNOHANG) >= 0; pauses++) {
        assert_true(pauses < MAX_PAUSES);
        usleep(PAUSE_MICROSECONDS);
    }
    assert_int_equal(errno, ECHILD);
}

static void stop_when_stalled(int signal_number)
{
    const char *temporary = scratch_directory();
    setenv("TMPDIR", temporary, 1);
    signal(SIGINT, SIG_DFL); /* a shell has jobs in the background ignore it */
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);

    const char *errors = scratch_path("errors");
    pid_t tuner = start_tuning(format("--jobs 1 2>'%s'", errors));
    await_file(project_path("stalled"));
    assert_non_null(find_files(format("%s/*", temporary))[0]);
    assert_contains(tool_fails("gc --max-size 0"), "in use by a writer or a tune");
    kill(tuner, signal_number);
    assert_int_equal(wait_for_child(tuner), STATUS_SIGNALLED + signal_number);
    if (signal_number != SIGKILL) {
        assert_contains(read_file(errors, NULL), "tilecache: interrupted; run the same command");
    }
    await_orphans();
    assert_null(find_files(format("%s/*", temporary))[0]);
    tool_fails("ls scale");
}

static void stop_building(int signal_number)
{
    write_script("build", "[ $2 = 2 ] && [ ! -e stalled ] && " STALL "\n"
                          "exec ${CC:-cc} -shared -fPIC -DTO=$2 scale.c -o \"$1\"");
    write_spec("'source': null, 'command': ['./build', '{output}', '{TO}'],"
               "'space': {'TO': [1, 2, 99]}");
    stop_when_stalled(signal_number);
    assert_string_equal(rebuilt(tune("")), "TO=2;TO=99;");
    assert_string_equal(filed_configs(), "{'TO':99}*");
}

static void stop_measuring(int signal_number)
{
    write_script("check", "grep -q 128 \"$1/numbers.json\" && [ ! -e stalled ] &&\n"
                          "{ sleep 100 & touch stalled; wait; }; exit 0");
    write_spec("'checker': ['./check', '{directory}'], 'shapes': {'n': [64, 128]}");
    stop_when_stalled(signal_number);
    watch_runs();
    const char *report = tune("");
    assert_string_equal(rebuilt(report), "");
    assert_string_equal(json_at(report, "measured_count"), "1");
    assert_int_equal(count_runs("n=64"), 0);
    assert_string_equal(filed_configs(), "{}*");
}

static void interrupted_while_building(void **state)
{
    (void)state;
    stop_building(SIGINT);
}

static void killed_while_building(void **state)
{
    (void)state;
    stop_building(SIGKILL);
}

static void interrupted_while_measuring(void **state)
{
    (void)state;
    stop_measuring(SIGINT);
}

static void killed_while_measuring(void **state)
{
    (void)state;
    stop_measuring(SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(interrupted_while_building),
        tune_test(killed_while_building),
        tune_test(interrupted_while_measuring),
        tune_test(killed_while_measuring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
