#include "base/thread_pool.h"

#include <sched.h>
#include <signal.h>

static size_t useful_threads(void)
{
    cpu_set_t cores;
    /* It fails only where there are more cores than the set can hold. */
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > MAX_POOL_THREADS) {
        return MAX_POOL_THREADS;
    }
    return CPU_COUNT(&cores) > 1 ? (size_t)CPU_COUNT(&cores) : 0;
}

void thread_pool_start(struct thread_pool *pool)
{
    *pool = (struct thread_pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .for_anyone.changed = PTHREAD_COND_INITIALIZER,
        .for_caller.changed = PTHREAD_COND_INITIALIZER,
        .thread_limit = useful_threads(),
    };
    /* The threads use the caller's stack. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &pool->cancel_state);
}

/* These two are called with the lock held. */

static void enqueue(struct thread_pool *pool, struct job_queue *queue, struct job *job)
{
    job->next = NULL;
    if (queue->first) {
        queue->last->next = job;
    } else {
        queue->first = job;
    }
    queue->last = job;
    pool->open_count++;
    pthread_cond_signal(&queue->changed);
}

static void run_one_or_wait(struct thread_pool *pool, struct job_queue *queue)
{
    struct job *job = queue->first;
    if (!job) {
        pthread_cond_wait(&queue->changed, &pool->lock);
        return;
    }
    queue->first = job->next;
    pthread_mutex_unlock(&pool->lock);
    job->run(job);
    pthread_mutex_lock(&pool->lock);
    if (--pool->open_count == 0) {
        pthread_cond_signal(&pool->for_caller.changed);
    }
}

static void *help(void *context)
{
    struct thread_pool *pool = context;
    log_hold();
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_finished) {
        run_one_or_wait(pool, &pool->for_anyone);
    }
    pthread_mutex_unlock(&pool->lock);
    return log_take_held();
}

/* The host's signals are for its own threads. Its handlers should still see a fault. */
static bool start_thread(pthread_t *thread, struct thread_pool *pool)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, NULL, help, pool) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void thread_pool_add(struct thread_pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    bool needs_thread = pool->thread_count == 0 || pool->for_anyone.first;
    if (needs_thread && pool->thread_count < pool->thread_limit) {
        if (start_thread(&pool->threads[pool->thread_count], pool)) {
            pool->thread_count++;
        } else {
            pool->thread_limit = pool->thread_count;
        }
    }
    enqueue(pool, pool->thread_count > 0 ? &pool->for_anyone : &pool->for_caller, job);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_add_for_caller(struct thread_pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, &pool->for_caller, job);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_finish(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->open_count > 0) {
        run_one_or_wait(pool, &pool->for_caller);
    }
    pool->is_finished = true;
    pthread_cond_broadcast(&pool->for_anyone.changed);
    pthread_mutex_unlock(&pool->lock);

    void *held[MAX_POOL_THREADS] = {0};
    for (size_t i = 0; i < pool->thread_count; i++) {
        pthread_join(pool->threads[i], &held[i]);
    }
    for (size_t i = 0; i < pool->thread_count; i++) {
        log_deliver(held[i]);
    }
    pthread_cond_destroy(&pool->for_anyone.changed);
    pthread_cond_destroy(&pool->for_caller.changed);
    pthread_mutex_destroy(&pool->lock);
    pthread_setcancelstate(pool->cancel_state, NULL);
}
