/*
 * Stands between a test program and its file system calls, by the linker's --wrap. fsync is shown
 * to the injector but never performed, since no test can tell and it would take most of the time.
 */
#ifndef TEST_LIB_FAULTS_SYSTEM_CALLS_H
#define TEST_LIB_FAULTS_SYSTEM_CALLS_H

#include <stdbool.h>

struct system_call {
    const char *name;
    const char *path; /* or NULL, for a call on `fd` */
    const char *from; /* of a link or a rename */
    int fd;
};

struct fault {
    int error;         /* 0 lets the call through */
    bool takes_effect; /* a link or a rename happens, and then fails, as on NFS */
    bool is_short;     /* a read or a write moves only half of its bytes */
};

typedef struct fault (*fault_injector)(const struct system_call *call);

/* NULL ends the injection. The helpers of a test make system calls too, so keep the span short. */
void inject_faults(fault_injector injector);

bool call_is(const struct system_call *call, const char *name);

/* Injects `error` into call number `step`, counted from 1, and if asked into all that follow. */
void fail_step(long step, int error, bool persists);
void kill_at_step(long step);

/* Ends such an injection, and says whether its step was reached. */
bool step_was_reached(void);

#endif
