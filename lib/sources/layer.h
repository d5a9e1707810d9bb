/*
 * One item of a cache's path, and the sources that it has led to.
 *
 * Names are read from the newest source. A refresh follows the path again, and if it finds another
 * directory or bundle there, that becomes the newest. An older source stays open for as long as a
 * variant set, or an entry that was handed out, refers to it.
 */
#ifndef TC_SOURCES_LAYER_H
#define TC_SOURCES_LAYER_H

#include "base/log.h"
#include "base/minisign.h"
#include "base/slow_lock.h"
#include "sources/source.h"

struct layer {
    const char *path; /* absolute, with its links not followed */
    tc_cache *cache;
    const struct logger *logger;
    const struct keyring *trusted;

    struct slow_lock renewal; /* so that an older source cannot overtake a newer one */
    pthread_mutex_t lock;     /* guards the list of sources, and their counts */
    struct source *newest;
};

/* Given a layer with its first four fields. Close it whatever the result. */
tc_status layer_open(struct layer *layer);

/* Nothing may refer to its sources any more. Accepts a layer that is all zero. */
void layer_close(struct layer *layer);

/* Takes up what is now at the path. If that could not be served, it fails and changes nothing. */
tc_status layer_renew(struct layer *layer);

/* Holds the source from which to read names. An empty directory is looked at again. */
tc_status layer_hold_newest(struct layer *layer, struct source **source);

/* Releases `previous`, and holds the next older source. Start with NULL; it ends with NULL. */
struct source *layer_next_source(struct layer *layer, struct source *previous);

/* For a source that is held already. */
struct source *source_hold(struct source *source);

/* The last to release a source closes it. Accepts NULL. */
void source_release(struct source *source);

/* Searches the newest source. */
tc_status layer_search(struct layer *layer, struct search *search);

#endif
