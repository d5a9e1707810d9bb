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

#include "memory.h"

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t was_interrupted;

static void note_interrupt(int number)
{
    (void)number;
    was_interrupted = true;
}

/* One that is ignored, as under nohup, stays so. */
static void handle_interrupts(void (*handler)(int))
{
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        struct sigaction action;
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
            sigaction(interrupts[i], &action, NULL);
        }
    }
}

tc_status process_check_interrupt(void)
{
    return was_interrupted ? fail(TC_ERROR_IO, "interrupted; run the same command to go on")
                           : TC_OK;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void process_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

tc_status process_fork(void (*body)(void *context), void *context, struct process *process)
{
    handle_interrupts(note_interrupt);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no status would be kept for us */
    fflush(NULL);
    pid_t parent = getpid();
    *process = (struct process){.pid = fork(), .started = seconds_now()};
    if (process->pid < 0) {
        process->pid = 0;
        return fail_errno("cannot start a process");
    }
    setpgid(process->pid, 0);
    if (process->pid == 0) {
        handle_interrupts(SIG_DFL);
        signal(SIGTTOU, SIG_IGN); /* a group in the background may still write to the terminal */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
            body(context);
        }
        _exit(EXIT_SUCCESS);
    }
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
    _exit(write(execution->complaints, &cause, sizeof cause) > 0 ? EXIT_FAILURE : 127);
}

tc_status process_start(const struct program *program, struct process *process)
{
    int ends[2];
    int log = open(program->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0 || pipe2(ends, O_CLOEXEC) != 0) {
        return fail_errno("cannot write %s", program->log);
    }
    struct execution execution = {program, log, ends[1]};
    tc_status status = process_fork(execute, &execution, process);
    close(log);
    close(ends[1]);
    int cause = 0;
    if (status == TC_OK && read(ends[0], &cause, sizeof cause) == sizeof cause) {
        process_kill(process);
        status = fail(TC_ERROR_IO, "cannot run %s: %s", program->argv[0], strerror(cause));
    }
    close(ends[0]);
    return status;
}

void process_kill(struct process *process)
{
    if (process->pid > 0) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, &process->status, 0);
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
    while (!was_interrupted && !process_has_ended(process, timeout)) {
        process_pause();
    }
    process_kill(process);
    return process_check_interrupt();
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
