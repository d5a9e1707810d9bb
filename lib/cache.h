/* An open cache: its layers, its options, and the names that it has read. */
#ifndef TC_CACHE_H
#define TC_CACHE_H

#include "names.h"
#include "recorder.h"
#include "sources/source.h"

struct tc_cache {
    /* Of `names`. Every warm call reads it, so it is first, and far from what is often written. */
    _Atomic(uint64_t) serial;
    struct arena arena;
    const char *path;
    struct source *layers;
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
    struct tally tally;
};

/* For the memo, which orders nothing by it. */
static inline uint64_t cache_serial(tc_cache *cache)
{
    return atomic_load_explicit(&cache->serial, memory_order_relaxed);
}

/* What `text`, a name or '@' and a prefix, stands for on disk. Free it, whatever the result. */
tc_status cache_search(tc_cache *cache, const char *text, struct family **family);

/* The item for `text`, which is read unless the cache has done that before. */
tc_status cache_resolve(tc_cache *cache, const char *text, struct known_name **name);

/* The same, with its family, which the caller releases. NO_MATCH if it has none. */
tc_status cache_hold_family(tc_cache *cache, const char *text, struct known_name **name,
                            struct family **family);

/* As name_table_add, given the cache's `refresh_count` from before the family was read. */
tc_status cache_add_name(tc_cache *cache, uint64_t refresh_count, const char *text,
                         struct family *family, struct known_name **name);

/* Shows each family as soon as it is read; hold it to keep it. Damage is as for tc_list. */
typedef void (*family_visitor)(struct family *family, void *context);
tc_status cache_find_families(tc_cache *cache, family_visitor visit, void *context);

#endif
