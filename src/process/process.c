#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "../cli/clock.h"
#include "../cli/memory.h"
#include "cleanup_process.h"
#include "interrupt.h"
#include "log.h"

enum { PAUSE_NANOSECONDS = 2000000 };

void process_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

static _Noreturn void live_as_child(pid_t parent, void (*body)(void *context), void *context)
{
    setpgid(0, 0);
    cleanup_process_watch_group(getpid());
    interrupt_allow();
    signal(SIGTTOU, SIG_IGN); /* a group in the background may still write to the terminal */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
        body(context);
    }
    _exit(EXIT_SUCCESS);
}

tc_status process_fork(void (*body)(void *context), void *context, struct process *process)
{
    *process = (struct process){.started = seconds_now()};
    interrupt_defer();
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no status would be kept for us */
    TRY(cleanup_process_start());
    fflush(NULL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0) {
        return fail_errno("cannot start a process");
    }
    if (child == 0) {
        live_as_child(parent, body, context);
    }
    setpgid(child, child); /* the child may not have got so far when we come to kill it */
    process->pid = child;
    return TC_OK;
}

struct execution {
    const struct program *program;
    int log;
    int complaints; /* closed by a successful exec */
};

static void execute(void *context)
{
    const struct execution *execution = context;
    const struct program *program = execution->program;
    setenv("LANGUAGE", "C", 1); /* we look for a compiler's errors by their English words */
    for (size_t i = 0; program->environment && program->environment[i]; i++) {
        putenv((char *)program->environment[i]);
    }
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(execution->log, STDOUT_FILENO) >= 0 &&
        dup2(execution->log, STDERR_FILENO) >= 0 &&
        (!program->directory || chdir(program->directory) == 0)) {
        execvp(program->argv[0], (char *const *)program->argv);
    }
    int cause = errno;
    while (write(execution->complaints, &cause, sizeof cause) < 0 && errno == EINTR) {
    }
    _exit(EXIT_FAILURE);
}

static tc_status start_logged(const struct program *program, int log, struct process *process)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return fail_errno("cannot run %s", program->argv[0]);
    }
    struct execution execution = {program, log, ends[1]};
    tc_status status = process_fork(execute, &execution, process);
    close(ends[1]);
    int cause = 0;
    if (status == TC_OK && read(ends[0], &cause, sizeof cause) == sizeof cause) {
        process_kill(process);
        status = fail(TC_ERROR_IO, "cannot run %s: %s", program->argv[0], strerror(cause));
    }
    close(ends[0]);
    return status;
}

tc_status process_start(const struct program *program, struct process *process)
{
    int log;
    tc_status status = log_start(program->log, program->argv, &log);
    if (status == TC_OK) {
        status = start_logged(program, log, process);
        close(log);
    }
    return status;
}

void process_kill(struct process *process)
{
    if (process->pid > 0) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, &process->status, 0);
        cleanup_process_forget_group(process->pid);
        process->pid = 0;
    }
}

bool process_has_ended(struct process *process, double timeout)
{
    /* It is not reaped yet, so its number still means its group when the stragglers are killed. */
    siginfo_t news = {0};
    if (process->pid > 0) {
        waitid(P_PID, (id_t)process->pid, &news, WEXITED | WNOHANG | WNOWAIT);
        process->timed_out = news.si_pid == 0 && seconds_now() - process->started > timeout;
    }
    if (news.si_pid != 0 || process->timed_out) {
        process_kill(process);
    }
    return process->pid == 0;
}

tc_status process_wait(struct process *process, double timeout)
{
    timeout += seconds_now() - process->started;
    while (interrupt_check() == TC_OK && !process_has_ended(process, timeout)) {
        process_pause();
    }
    process_kill(process);
    return interrupt_check();
}

tc_status process_run(const struct program *program, double timeout, struct process *process)
{
    TRY(process_start(program, process));
    return process_wait(process, timeout);
}

bool process_succeeded(const struct process *process)
{
    return WIFEXITED(process->status) && WEXITSTATUS(process->status) == 0;
}

const char *process_ending(const struct process *process)
{
    if (process->timed_out) {
        return "ran out of time";
    }
    if (WIFSIGNALED(process->status)) {
        int number = WTERMSIG(process->status);
        return format("died of signal %d (%s)", number, strsignal(number));
    }
    return format("exited with status %d", WEXITSTATUS(process->status));
}
