/*
 * An open cache: its layers, its options, and the names that it has read.
 *
 * The list of layers and the options are fixed when it is opened, so threads read them freely. Each
 * name is read from disk once, and changes only when it is read again. Whenever one does, the cache
 * gets a new serial, which makes every thread's remembered lookups lapse. docs/maintaining.md draws
 * who owns what.
 */
#ifndef TC_STATE_CACHE_H
#define TC_STATE_CACHE_H

#include "sources/layer.h"
#include "state/names.h"
#include "state/recorder.h"

struct tc_cache {
    /* Of `names`. Every warm call reads it, so it is first, and far from what is often written. */
    _Atomic(uint64_t) serial;
    struct arena arena;
    const char *path;
    struct layer *layers;
    size_t layer_count;
    uint32_t flags;
    bool has_target;
    int arch; /* of that target; 0 is the host */
    const char *gpu_model;
    struct logger logger;
    struct keyring trusted; /* empty if nothing need be signed */

    /* Only the serial and these change after opening. */
    struct name_table names;
    _Atomic(uint64_t) refresh_count;
    struct recorder recorder;
    _Atomic(tc_kernel *) kernels;
    struct counters counters;
};

/* For the memo, which orders nothing by it. */
static inline uint64_t cache_serial(tc_cache *cache)
{
    return atomic_load_explicit(&cache->serial, memory_order_relaxed);
}

#endif
