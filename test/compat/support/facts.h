/* All that the first release's API tells of a cache, as text. Later fields do not belong here. */
#ifndef TEST_COMPAT_FACTS_H
#define TEST_COMPAT_FACTS_H

#include <stdbool.h>

#include <tilecache.h>

/* Of every entry. Times are left out unless `with_times`, since a bundle keeps none. */
const char *entry_facts(tc_cache *cache, bool with_times);

/* Of every revision of these names, which end with NULL. */
const char *history_facts(tc_cache *cache, const char *const names[]);

#endif
