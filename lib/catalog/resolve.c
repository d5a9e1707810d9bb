#include "catalog/resolve.h"

#include <string.h>

#include "catalog/refresh.h"
#include "catalog/search_layers.h"

/* The cache keeps each name that it is asked for. A producer's may be longer than ours. */
enum { MAX_ASKED_NAME = 1024 };

tc_status cache_add_name(tc_cache *cache, uint64_t refresh_count, const char *text,
                         struct variant_set *set, struct known_name **name)
{
    TRY(name_table_add(&cache->names, text, set, name));
    /* A refresh that began meanwhile did not know of the name. The next reports any failure. */
    if (atomic_load(&cache->refresh_count) != refresh_count) {
        (void)cache_read_again(cache, *name);
    }
    return TC_OK;
}

tc_status cache_resolve(tc_cache *cache, const char *text, struct known_name **name)
{
    *name = name_table_find(&cache->names, text);
    if (*name) {
        return TC_OK;
    }
    if (strcmp(text, "@") == 0) {
        return fail(TC_ERROR_ARGUMENT, "'@' needs an id or a key after it");
    }
    if (strnlen(text, MAX_ASKED_NAME + 1) > MAX_ASKED_NAME) {
        return fail(TC_ERROR_ARGUMENT, "the name '%.40s...' has more than %d bytes", text,
                    MAX_ASKED_NAME);
    }
    uint64_t refresh_count = atomic_load(&cache->refresh_count);
    struct variant_set *set;
    TRY(cache_search(cache, text, &set));
    return cache_add_name(cache, refresh_count, text, set, name);
}

tc_status cache_hold_variant_set(tc_cache *cache, const char *text, struct known_name **name,
                                 struct variant_set **set)
{
    TRY(cache_resolve(cache, text, name));
    *set = name_table_hold(&cache->names, *name);
    if (!*set) {
        return fail(TC_ERROR_NO_MATCH,
                    "there is no %s '%s' in %s; `tilecache ls` shows what there is",
                    text[0] == '@' ? "id or key" : "kernel called", text, cache->path);
    }
    return TC_OK;
}
