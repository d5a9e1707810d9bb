/* Finds what a name stands for among the layers, without remembering the answer. */
#ifndef TC_CATALOG_SEARCH_LAYERS_H
#define TC_CATALOG_SEARCH_LAYERS_H

#include "state/cache.h"

/* `text` is a name, or '@' and a prefix. The set is NULL if no layer has it, and after a failure.
 */
tc_status cache_search(tc_cache *cache, const char *text, struct variant_set **set);

/* What spares a search from reading everything. Either may be NULL. */
struct search_bounds {
    const char *name; /* the only one under which to look for a prefix */
    json_t *folders;  /* see struct search */
};

tc_status cache_search_within(tc_cache *cache, const char *text, struct search_bounds bounds,
                              struct variant_set **set);

#endif
