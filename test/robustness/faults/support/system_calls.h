/*
 * Stands between a test program and its system calls, by the linker's --wrap. fsync is shown to the
 * injector but never performed, since no test can tell and it would take most of the time.
 */
#ifndef TEST_FAULTS_SUPPORT_SYSTEM_CALLS_H
#define TEST_FAULTS_SUPPORT_SYSTEM_CALLS_H

#include <stdbool.h>

struct system_call {
    const char *name;
    const char *path; /* or NULL, as for a call on `fd` */
    const char *from; /* of a link or a rename */
    int fd;
    bool writes; /* it changes or syncs what is on disk */
};

struct fault {
    int error;         /* 0 lets the call through */
    bool takes_effect; /* a link or a rename happens, and then fails, as on NFS */
    bool is_short;     /* a read or a write moves only half of its bytes */
};

typedef struct fault (*fault_injector)(const struct system_call *call);

/* NULL ends the injection. The helpers of a test make system calls too, so keep the span short. */
void inject_faults(fault_injector injector);

/* Injects nothing, but interleaves processes and threads even on one core. */
struct fault only_yield(const struct system_call *call);

bool call_is(const struct system_call *call, const char *name);

/* From now on, every file system says that it is mounted noexec. */
void pretend_noexec(void);

/* For the wrappers. If the injector gives an error, it is in errno too. */
struct fault consult_injector(struct system_call call);

#endif
