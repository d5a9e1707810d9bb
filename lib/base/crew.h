/* Threads that help the caller through a queue of jobs, and are gone when it has finished. */
#ifndef TC_BASE_CREW_H
#define TC_BASE_CREW_H

#include <pthread.h>
#include <stdbool.h>

#include "base/log.h"

/* More would only wait for the locks of the driver and the loader. */
enum { MAX_CREW_THREADS = 8 };

/* The first member of a larger struct. The crew does not touch it once it runs. */
struct job {
    void (*run)(struct job *job);
    struct job *next;
};

struct job_queue {
    struct job *first;
    struct job *last;
    pthread_cond_t changed;
};

struct crew {
    pthread_mutex_t lock;
    struct job_queue for_anyone;
    struct job_queue for_caller;
    size_t open_count; /* of jobs that wait or run */
    bool is_finished;
    size_t thread_count;
    size_t thread_limit;
    pthread_t threads[MAX_CREW_THREADS];
    int cancel_state;
};

void crew_start(struct crew *crew);

/* Jobs may add jobs. Threads are made as these call for them; with none, the caller runs them. */
void crew_add(struct crew *crew, struct job *job);

/* For a job that would only contend with others of its kind. */
void crew_add_for_caller(struct crew *crew, struct job *job);

/* Waits until all jobs are done, joins the threads, and passes on what they logged. */
void crew_finish(struct crew *crew);

#endif
