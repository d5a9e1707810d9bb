/*
 * The entries of one name that must last until the cache closes, because a caller or a kernel
 * points to them.
 *
 * A refresh makes a new variant set, with new copies of entries that have not changed. So before an
 * entry is handed out, it is exchanged for an equal one that was retained earlier, if there is one.
 * Thus memory grows with the number of distinct entries, and not with the number of refreshes.
 * Only an entry that is handed out keeps its source open.
 */
#ifndef TC_SOURCES_RETAINED_ENTRIES_H
#define TC_SOURCES_RETAINED_ENTRIES_H

#include <pthread.h>

#include "model/entry.h"

struct retained_entries {
    pthread_mutex_t lock;
    void *by_code; /* trees for tsearch */
    void *by_description;
    _Atomic(tc_entry *) newest; /* the rest follow by `next_retained`, which needs no lock */
};

enum likeness {
    SAME_CODE,       /* enough to load it */
    SAME_DESCRIPTION /* measurements and all, for an entry that the caller will see */
};

void retained_entries_start(struct retained_entries *retained);

/* Frees the entries, so no variant set may have them any more. */
void retained_entries_free(struct retained_entries *retained);

/* Replaces `*entry` with an equal one that is retained already, or else retains it. Thread-safe. */
tc_status retain_entry(struct retained_entries *retained, enum likeness likeness, tc_entry **entry);

#endif
