/*
 * The latest revision that an open cache has seen of each name.
 *
 * Revisions are never deleted. So a name that is later found at an earlier one has lost files, even
 * if what is left is consistent, and serving it would bring back code that was replaced.
 */
#ifndef TC_SOURCES_STORE_SEEN_REVISIONS_H
#define TC_SOURCES_STORE_SEEN_REVISIONS_H

#include <pthread.h>
#include <stdint.h>

#include "base/os.h"

struct seen_revisions {
    pthread_mutex_t lock;
    void *tree; /* for tsearch */
};

struct seen_revision {
    int64_t number; /* 0 if there was none */
    int64_t written_ns;
};

void seen_revisions_free(struct seen_revisions *seen);

/* Ask before reading the name, since another thread may see a later revision meanwhile. */
struct seen_revision seen_revision_of(struct seen_revisions *seen, const char *directory);

/* Notes what the reading found, or fails with TC_ERROR_CORRUPT if that is a step back. */
tc_status seen_revisions_note(struct seen_revisions *seen, const char *directory,
                              struct seen_revision before, int64_t number);

#endif
