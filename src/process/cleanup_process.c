#include "cleanup_process.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../cli/files.h"
#include "../cli/memory.h"

enum { MAX_GROUPS = 2048, MAX_SWEEPS = 50, NANOSECONDS_BETWEEN_SWEEPS = 20000000 };

static struct {
    pid_t pid;
    const char *directory;
    _Atomic pid_t *groups; /* shared with all our children; 0 marks a free slot */
} cleanup_process;

static void clean_up(void)
{
    for (size_t i = 0; i < MAX_GROUPS; i++) {
        pid_t group = cleanup_process.groups[i];
        if (group > 0) {
            kill(-group, SIGKILL);
        }
    }
    /* A process may still make a file as it dies. */
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        directory_remove(cleanup_process.directory);
        if (access(cleanup_process.directory, F_OK) != 0) {
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_SWEEPS}, NULL);
    }
}

/* SIGUSR1 is its cue, whether the tool sends that or its death does. */
static _Noreturn void serve(pid_t tool)
{
    sigset_t cue;
    sigemptyset(&cue);
    sigaddset(&cue, SIGUSR1);
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    int received;
    if (getppid() == tool) {
        sigwait(&cue, &received);
    }
    clean_up();
    _exit(EXIT_SUCCESS);
}

static tc_status make_directory(const char *parent, const char **path)
{
    *path = mkdtemp(format("%s/tilecache-XXXXXX", parent));
    return *path ? TC_OK : fail_errno("cannot make a directory in %s", parent);
}

/* It has a group of its own and every signal blocked, so what ends the tool passes it by. */
static tc_status fork_cleanup_process(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t tool = getpid();
    pid_t child = fork();
    if (child == 0) {
        serve(tool);
    }
    tc_status status = child > 0 ? TC_OK : fail_errno("cannot start a process");
    if (status == TC_OK) {
        setpgid(child, child);
        cleanup_process.pid = child;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

tc_status cleanup_process_start(void)
{
    if (cleanup_process.pid != 0) {
        return TC_OK;
    }
    const char *parent = getenv("TMPDIR");
    tc_status status =
        make_directory(parent && parent[0] == '/' ? parent : "/tmp", &cleanup_process.directory);
    if (status == TC_OK) {
        cleanup_process.groups = allocate_shared(MAX_GROUPS * sizeof *cleanup_process.groups);
        status = fork_cleanup_process();
    }
    if (status != TC_OK) {
        directory_remove(cleanup_process.directory);
    }
    return status;
}

void cleanup_process_finish(void)
{
    if (cleanup_process.pid != 0) {
        kill(cleanup_process.pid, SIGUSR1);
        waitpid(cleanup_process.pid, NULL, 0);
        cleanup_process.pid = 0;
    }
}

static void replace_group(pid_t old_group, pid_t new_group)
{
    for (size_t i = 0; i < MAX_GROUPS; i++) {
        pid_t expected = old_group;
        if (atomic_compare_exchange_strong(&cleanup_process.groups[i], &expected, new_group)) {
            return;
        }
    }
}

void cleanup_process_watch_group(pid_t group)
{
    replace_group(0, group);
}

void cleanup_process_forget_group(pid_t group)
{
    replace_group(group, 0);
}

tc_status temporary_directory(const char **path)
{
    TRY(cleanup_process_start());
    return make_directory(cleanup_process.directory, path);
}
