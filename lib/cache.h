/* An open cache: its layers, its options, and the names that it has read. */
#ifndef TC_CACHE_H
#define TC_CACHE_H

#include "names.h"
#include "record.h"
#include "sources/source.h"

struct tc_cache {
    struct arena arena;
    uint64_t serial; /* no other cache of this process has had it */
    const char *path;
    struct source *layers;
    size_t layer_count;
    uint32_t flags;
    bool has_target;
    int arch; /* of that target; 0 is the host */
    const char *gpu_model;
    struct logger logger;

    /* Only these change after opening. */
    struct name_table names;
    struct record record;
    _Atomic(tc_kernel *) kernels;
    struct tally tally;
};

/* What `text`, a name or '@' and a prefix, stood for when this cache first read it. */
tc_status cache_resolve(tc_cache *cache, const char *text, const struct known_name **name);

/* Shows each family as soon as it is read. Damage is treated as tc_list treats it. */
typedef void (*family_visitor)(struct family *family, void *context);
tc_status cache_find_families(tc_cache *cache, family_visitor visit, void *context);

/* Sets the error for a name that has no family. */
void cache_explain_unknown(const tc_cache *cache, const char *text);

#endif
