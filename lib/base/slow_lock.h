/*
 * A mutex whose holder does I/O or runs foreign code. The holder cannot be cancelled meanwhile,
 * since every later caller would then wait for ever.
 */
#ifndef TC_BASE_SLOW_LOCK_H
#define TC_BASE_SLOW_LOCK_H

#include <pthread.h>

/* It starts as {.mutex = PTHREAD_MUTEX_INITIALIZER}, and needs no destroying. */
struct slow_lock {
    pthread_mutex_t mutex;
    int cancel_state; /* the holder's, to go back to */
};

static inline void slow_lock_take(struct slow_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock->cancel_state);
}

static inline void slow_lock_release(struct slow_lock *lock)
{
    int cancel_state = lock->cancel_state;
    pthread_mutex_unlock(&lock->mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

#endif
