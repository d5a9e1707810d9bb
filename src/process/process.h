/* Child processes. Each leads a group of its own, so that all it has started can be killed. */
#ifndef TOOL_PROCESS_PROCESS_H
#define TOOL_PROCESS_PROCESS_H

#include <stdbool.h>
#include <sys/wait.h>

#include "base/error.h"

/* No shell is involved. */
struct program {
    const char *const *argv;
    const char *directory;          /* NULL for ours */
    const char *log;                /* see log.h */
    const char *const *environment; /* further NAME=VALUE items, or NULL */
};

struct process {
    pid_t pid; /* 0 once it has ended */
    int status;
    double started;
    bool timed_out;
};

/* A program that cannot be run is a failure. */
tc_status process_start(const struct program *program, struct process *process);

/* The child exits when `body` returns, or when we die. Interrupts are deferred from now on. */
tc_status process_fork(void (*body)(void *context), void *context, struct process *process);

/* Does not block. Kills the process if it has run for longer than `timeout`. */
bool process_has_ended(struct process *process, double timeout);

/* Here the timeout counts from now. Fails only if we are interrupted. */
tc_status process_wait(struct process *process, double timeout);

/* Starts it and waits. */
tc_status process_run(const struct program *program, double timeout, struct process *process);

void process_kill(struct process *process);

bool process_succeeded(const struct process *process);

/* Such as "exited with status 2". */
const char *process_ending(const struct process *process);

/* Sleeps for as long as suits between two looks at a child. */
void process_pause(void);

#endif
