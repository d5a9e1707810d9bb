/* Reading names again: on request, or because their files have been collected. */
#ifndef TC_CATALOG_REFRESH_H
#define TC_CATALOG_REFRESH_H

#include "state/cache.h"

/* If this fails, the name stays as it was. */
tc_status cache_read_again(tc_cache *cache, struct known_name *name);

/* A missing file is CORRUPT, but one that goes while it is being read or checked is IO. */
static inline bool could_be_collected(tc_status status)
{
    return status == TC_ERROR_CORRUPT || status == TC_ERROR_IO;
}

/* As cache_read_again, after `failure`. Returns that, or a transient error of its own. */
tc_status cache_catch_up(tc_cache *cache, const char *text, tc_status failure);

/* Attempts at something that may need the files of a revision that is no longer the latest. */
struct retry {
    tc_cache *cache;
    uint64_t serial; /* from before the present attempt */
    int attempts;
};

struct retry retry_start(tc_cache *cache);

/* Whether to try again, since a name has changed during the attempt. */
bool retry_if_changed(struct retry *retry);

/* The same if the attempt found a file missing, after catching up with the name. */
bool retry_if_collected(struct retry *retry, const char *text, tc_status *status);

#endif
