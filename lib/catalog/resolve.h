/* Finds what a name stands for, and remembers the answer until the name is read again. */
#ifndef TC_CATALOG_RESOLVE_H
#define TC_CATALOG_RESOLVE_H

#include "state/cache.h"

/* The item for `text`, which is read unless the cache has done that before. */
tc_status cache_resolve(tc_cache *cache, const char *text, struct known_name **name);

/* The same, with its variant set, which the caller releases. NO_MATCH if it has none. */
tc_status cache_hold_variant_set(tc_cache *cache, const char *text, struct known_name **name,
                                 struct variant_set **set);

/* As name_table_add, given the cache's `refresh_count` from before the variant set was read. */
tc_status cache_add_name(tc_cache *cache, uint64_t refresh_count, const char *text,
                         struct variant_set *set, struct known_name **name);

#endif
