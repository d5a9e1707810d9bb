/* Goes through every name of a cache. */
#ifndef TC_CATALOG_LIST_H
#define TC_CATALOG_LIST_H

#include "state/cache.h"

/* Shows each variant set as soon as it is read; hold it to keep it. Damage is as for tc_list. */
typedef void (*variant_set_visitor)(struct variant_set *set, void *context);
tc_status cache_find_variant_sets(tc_cache *cache, variant_set_visitor visit, void *context);

#endif
