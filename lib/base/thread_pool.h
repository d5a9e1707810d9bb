/* Threads that help the caller through a queue of jobs, and are gone when it has finished. */
#ifndef TC_BASE_THREAD_POOL_H
#define TC_BASE_THREAD_POOL_H

#include <pthread.h>
#include <stdbool.h>

#include "base/log.h"

/* More would only wait for the locks of the driver and the loader. */
enum { MAX_POOL_THREADS = 8 };

/* The first member of a larger struct. The pool does not touch it once it runs. */
struct job {
    void (*run)(struct job *job);
    struct job *next;
};

struct job_queue {
    struct job *first;
    struct job *last;
    pthread_cond_t changed;
};

struct thread_pool {
    pthread_mutex_t lock;
    struct job_queue for_anyone;
    struct job_queue for_caller;
    size_t open_count; /* of jobs that wait or run */
    bool is_finished;
    size_t thread_count;
    size_t thread_limit;
    pthread_t threads[MAX_POOL_THREADS];
    int cancel_state;
};

void thread_pool_start(struct thread_pool *pool);

/* Jobs may add jobs. Threads are made as these call for them; with none, the caller runs them. */
void thread_pool_add(struct thread_pool *pool, struct job *job);

/* For a job that would only contend with others of its kind. */
void thread_pool_add_for_caller(struct thread_pool *pool, struct job *job);

/* Waits until all jobs are done, joins the threads, and passes on what they logged. */
void thread_pool_finish(struct thread_pool *pool);

#endif
