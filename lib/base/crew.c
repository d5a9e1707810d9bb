#include "base/crew.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>

static size_t spare_cores(void)
{
    cpu_set_t cores;
    /* It fails only where there are more cores than the set can hold. */
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        return MAX_CREW_THREADS;
    }
    size_t spare = (size_t)CPU_COUNT(&cores) - 1;
    return spare < MAX_CREW_THREADS ? spare : MAX_CREW_THREADS;
}

void crew_start(struct crew *crew)
{
    *crew = (struct crew){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .end = &crew->first,
        .busy_count = 1,
        .thread_limit = spare_cores(),
    };
    /* The threads use the caller's stack. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &crew->cancel_state);
}

/* Gives up the last job, and waits for another. NULL once there can be no more. */
static struct job *next_job(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->busy_count--;
    while (!crew->first && crew->busy_count > 0) {
        pthread_cond_wait(&crew->changed, &crew->lock);
    }
    struct job *job = crew->first;
    if (job) {
        crew->first = job->next;
        crew->end = crew->first ? crew->end : &crew->first;
        crew->busy_count++;
    } else {
        pthread_cond_broadcast(&crew->changed);
    }
    pthread_mutex_unlock(&crew->lock);
    return job;
}

static void work(struct crew *crew)
{
    for (struct job *job = next_job(crew); job; job = next_job(crew)) {
        job->run(job);
    }
}

static void *help(void *crew)
{
    log_hold();
    work(crew);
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

static void grow(struct crew *crew)
{
    if (start_thread(&crew->threads[crew->thread_count], crew)) {
        crew->thread_count++;
        crew->busy_count++;
    } else {
        crew->thread_limit = crew->thread_count;
    }
}

void crew_add(struct crew *crew, struct job *job)
{
    pthread_mutex_lock(&crew->lock);
    if (crew->first && crew->thread_count < crew->thread_limit) {
        grow(crew);
    }
    job->next = NULL;
    *crew->end = job;
    crew->end = &job->next;
    pthread_cond_signal(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

void crew_finish(struct crew *crew)
{
    work(crew);
    void *held[MAX_CREW_THREADS] = {0};
    for (size_t i = 0; i < crew->thread_count; i++) {
        pthread_join(crew->threads[i], &held[i]);
    }
    for (size_t i = 0; i < crew->thread_count; i++) {
        log_deliver(held[i]);
    }
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    pthread_setcancelstate(crew->cancel_state, NULL);
}
