/* Counting, for TC_OPEN_COUNT. Nothing here allocates or takes a lock. */
#ifndef TC_STATE_COUNTING_H
#define TC_STATE_COUNTING_H

#include "state/cache.h"

static inline bool is_counting(const tc_cache *cache)
{
    return cache->flags & TC_OPEN_COUNT;
}

/* These do nothing unless the cache is counting. `name` is NULL if it could not be read. */
void count_for_entry(const tc_entry *entry, enum counter_kind kind);
void count_miss(tc_cache *cache, const struct known_name *name);

#endif
