/*
 * The entries of one name that outlive its families, since a caller or a kernel points to them.
 * However often the name is read, each is here once.
 */
#ifndef TC_SOURCES_SHELF_H
#define TC_SOURCES_SHELF_H

#include <pthread.h>

#include "model/entry.h"

struct shelf {
    pthread_mutex_t lock;
    void *by_code; /* trees for tsearch */
    void *by_description;
    _Atomic(tc_entry *) newest; /* the rest follow by `next_on_shelf`, which needs no lock */
};

enum likeness {
    SAME_CODE,       /* enough to load it */
    SAME_DESCRIPTION /* measurements and all, for an entry that the caller will see */
};

void shelf_start(struct shelf *shelf);

/* Frees the entries, so no family may have them any more. */
void shelf_free(struct shelf *shelf);

/* Exchanges a family's entry for its like on the shelf, or else shelves it. Thread-safe. */
tc_status shelf_keep(struct shelf *shelf, enum likeness likeness, tc_entry **entry);

#endif
