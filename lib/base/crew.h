/* Threads that help the caller through a queue of jobs, and are gone when it has finished. */
#ifndef TC_BASE_CREW_H
#define TC_BASE_CREW_H

#include <pthread.h>

#include "base/log.h"

/* Besides the caller. More would only wait for the locks of the driver and the loader. */
enum { MAX_CREW_THREADS = 7 };

/* The first member of a larger struct. The crew does not touch it once it runs. */
struct job {
    void (*run)(struct job *job);
    struct job *next;
};

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job *first;
    struct job **end;
    size_t busy_count; /* of those who may yet add a job */
    size_t thread_count;
    size_t thread_limit;
    pthread_t threads[MAX_CREW_THREADS];
    int cancel_state;
};

void crew_start(struct crew *crew);

/* Jobs may add jobs. A thread is made only when one is kept waiting, and if that is possible. */
void crew_add(struct crew *crew, struct job *job);

/* Runs jobs until all are done, joins the threads, and passes on what they logged. */
void crew_finish(struct crew *crew);

#endif
