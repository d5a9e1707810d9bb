/* Finds what is wrong with a name's new variants, while the old ones can still serve. */
#ifndef TC_CATALOG_UPDATE_CHECK_H
#define TC_CATALOG_UPDATE_CHECK_H

#include "state/cache.h"

/* `old` may be NULL. It loads the new code wherever the name's code has been loaded. */
tc_status update_check(const tc_cache *cache, struct variant_set *old, struct variant_set *set);

#endif
