/* Finds what a name stands for among the layers, without remembering the answer. */
#ifndef TC_CATALOG_SEARCH_LAYERS_H
#define TC_CATALOG_SEARCH_LAYERS_H

#include "state/cache.h"

/* What `text`, a name or '@' and a prefix, stands for on disk. Free it, whatever the result. */
tc_status cache_search(tc_cache *cache, const char *text, struct variant_set **set);

#endif
