#include "base/crew.h"

#include <sched.h>
#include <signal.h>

static size_t useful_threads(void)
{
    cpu_set_t cores;
    /* It fails only where there are more cores than the set can hold. */
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > MAX_CREW_THREADS) {
        return MAX_CREW_THREADS;
    }
    return CPU_COUNT(&cores) > 1 ? (size_t)CPU_COUNT(&cores) : 0;
}

void crew_start(struct crew *crew)
{
    *crew = (struct crew){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .for_anyone.changed = PTHREAD_COND_INITIALIZER,
        .for_caller.changed = PTHREAD_COND_INITIALIZER,
        .thread_limit = useful_threads(),
    };
    /* The threads use the caller's stack. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &crew->cancel_state);
}

/* These two are called with the lock held. */

static void enqueue(struct crew *crew, struct job_queue *queue, struct job *job)
{
    job->next = NULL;
    if (queue->first) {
        queue->last->next = job;
    } else {
        queue->first = job;
    }
    queue->last = job;
    crew->open_count++;
    pthread_cond_signal(&queue->changed);
}

static void run_one_or_wait(struct crew *crew, struct job_queue *queue)
{
    struct job *job = queue->first;
    if (!job) {
        pthread_cond_wait(&queue->changed, &crew->lock);
        return;
    }
    queue->first = job->next;
    pthread_mutex_unlock(&crew->lock);
    job->run(job);
    pthread_mutex_lock(&crew->lock);
    if (--crew->open_count == 0) {
        pthread_cond_signal(&crew->for_caller.changed);
    }
}

static void *help(void *context)
{
    struct crew *crew = context;
    log_hold();
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_finished) {
        run_one_or_wait(crew, &crew->for_anyone);
    }
    pthread_mutex_unlock(&crew->lock);
    return log_take_held();
}

/* The host's signals are for its own threads. Its handlers should still see a fault. */
static bool start_thread(pthread_t *thread, struct crew *crew)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, NULL, help, crew) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void crew_add(struct crew *crew, struct job *job)
{
    pthread_mutex_lock(&crew->lock);
    bool needs_thread = crew->thread_count == 0 || crew->for_anyone.first;
    if (needs_thread && crew->thread_count < crew->thread_limit) {
        if (start_thread(&crew->threads[crew->thread_count], crew)) {
            crew->thread_count++;
        } else {
            crew->thread_limit = crew->thread_count;
        }
    }
    enqueue(crew, crew->thread_count > 0 ? &crew->for_anyone : &crew->for_caller, job);
    pthread_mutex_unlock(&crew->lock);
}

void crew_add_for_caller(struct crew *crew, struct job *job)
{
    pthread_mutex_lock(&crew->lock);
    enqueue(crew, &crew->for_caller, job);
    pthread_mutex_unlock(&crew->lock);
}

void crew_finish(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->open_count > 0) {
        run_one_or_wait(crew, &crew->for_caller);
    }
    crew->is_finished = true;
    pthread_cond_broadcast(&crew->for_anyone.changed);
    pthread_mutex_unlock(&crew->lock);

    void *held[MAX_CREW_THREADS] = {0};
    for (size_t i = 0; i < crew->thread_count; i++) {
        pthread_join(crew->threads[i], &held[i]);
    }
    for (size_t i = 0; i < crew->thread_count; i++) {
        log_deliver(held[i]);
    }
    pthread_cond_destroy(&crew->for_anyone.changed);
    pthread_cond_destroy(&crew->for_caller.changed);
    pthread_mutex_destroy(&crew->lock);
    pthread_setcancelstate(crew->cancel_state, NULL);
}
