/* Like pthread_once, for slow work that may fail. After a failure, the next call tries again. */
#ifndef TC_BASE_SLOW_ONCE_H
#define TC_BASE_SLOW_ONCE_H

#include <stdatomic.h>
#include <stdbool.h>

#include <tilecache.h>

#include "base/slow_lock.h"

struct slow_once {
    struct slow_lock lock;
    atomic_bool is_done;
};

static inline tc_status slow_once_run(struct slow_once *once, tc_status (*work)(void))
{
    if (atomic_load_explicit(&once->is_done, memory_order_acquire)) {
        return TC_OK;
    }
    slow_lock_take(&once->lock);
    tc_status status = atomic_load(&once->is_done) ? TC_OK : work();
    atomic_store(&once->is_done, status == TC_OK);
    slow_lock_release(&once->lock);
    return status;
}

#endif
