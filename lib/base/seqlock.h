/*
 * Guards words that any thread may read or replace, with no waiting. The version is odd during a
 * write, and readers check that it stood still. It starts as 0, for nothing written.
 */
#ifndef TC_BASE_SEQLOCK_H
#define TC_BASE_SEQLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct seqlock {
    _Atomic uint64_t version;
};

/* False if there is nothing to read just now. */
static inline bool seqlock_begin_read(struct seqlock *lock, uint64_t *version)
{
    *version = atomic_load_explicit(&lock->version, memory_order_acquire);
    return *version != 0 && *version % 2 == 0;
}

static inline uint64_t seqlock_load(_Atomic uint64_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

/* Whether what was read belongs together. */
static inline bool seqlock_end_read(struct seqlock *lock, uint64_t version)
{
    return atomic_load_explicit(&lock->version, memory_order_relaxed) == version;
}

/* False if another thread is writing. */
static inline bool seqlock_begin_write(struct seqlock *lock)
{
    uint64_t version = atomic_load_explicit(&lock->version, memory_order_relaxed);
    return version % 2 == 0 &&
           atomic_compare_exchange_strong(&lock->version, &version, version + 1);
}

static inline void seqlock_store(_Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

static inline void seqlock_end_write(struct seqlock *lock)
{
    atomic_fetch_add_explicit(&lock->version, 1, memory_order_release);
}

#endif
