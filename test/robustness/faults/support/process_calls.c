/* Wraps the calls that load code and deal with threads. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "robustness/faults/support/allocations.h"
#include "robustness/faults/support/system_calls.h"

__typeof__(dlopen) __real_dlopen, __wrap_dlopen;
__typeof__(dlerror) __real_dlerror, __wrap_dlerror;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_key_create) __real_pthread_key_create, __wrap_pthread_key_create;
__typeof__(pthread_setspecific) __real_pthread_setspecific, __wrap_pthread_setspecific;
__typeof__(sched_getaffinity) __wrap_sched_getaffinity;

struct thread_start {
    void *(*body)(void *context);
    void *context;
    enum watch watch;
};

static _Thread_local char loader_failure[PATH_MAX];
static _Thread_local bool has_loader_failure;

static int error_for(const char *name)
{
    return consult_injector((struct system_call){.name = name}).error;
}

/* Returns the watch to go back to. */
static enum watch enter_foreign_code(void)
{
    enum watch watch = current_watch();
    set_watch(watch == UNWATCHED ? UNWATCHED : FOREIGN);
    return watch;
}

void *__wrap_dlopen(const char *path, int flags)
{
    int error = error_for("dlopen");
    has_loader_failure = error != 0;
    if (error) {
        snprintf(loader_failure, sizeof loader_failure, "%s: cannot open shared object file: %s",
                 path, strerror(error));
        errno = 0; /* the loader has its own */
        return NULL;
    }
    enum watch watch = enter_foreign_code();
    void *library = __real_dlopen(path, flags);
    set_watch(watch);
    return library;
}

char *__wrap_dlerror(void)
{
    bool was_injected = has_loader_failure;
    has_loader_failure = false;
    return was_injected ? loader_failure : __real_dlerror();
}

/* A thread is watched as its creator was, but not while a sanitizer sets it up. */
static void *start_thread(void *context)
{
    struct thread_start start = *(struct thread_start *)context;
    free(context);
    set_watch(start.watch);
    void *result = start.body(start.context);
    set_watch(UNWATCHED);
    return result;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *context)
{
    /* Nobody watches aligned_alloc. */
    struct thread_start *start = aligned_alloc(alignof(struct thread_start), sizeof *start);
    int error = start ? error_for("pthread_create") : ENOMEM;
    if (!error) {
        enum watch watch = enter_foreign_code();
        *start = (struct thread_start){body, context, watch};
        error = __real_pthread_create(thread, attributes, start_thread, start);
        set_watch(watch);
    }
    if (error) {
        free(start);
    }
    return error;
}

int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = error_for("pthread_key_create");
    return error ? error : __real_pthread_key_create(key, destructor);
}

int __wrap_pthread_setspecific(pthread_key_t key, const void *value)
{
    int error = error_for("pthread_setspecific");
    return error ? error : __real_pthread_setspecific(key, value);
}

/* Two cores, so that the library starts threads on any machine. */
int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores)
{
    (void)process;
    CPU_ZERO_S(size, cores);
    CPU_SET_S(0, size, cores);
    CPU_SET_S(1, size, cores);
    return error_for("sched_getaffinity") ? -1 : 0;
}
