/* A compiler whose cache we read in place. A new one is a reader and a row in producers.c. */
#ifndef TC_SOURCES_PRODUCERS_PRODUCER_H
#define TC_SOURCES_PRODUCERS_PRODUCER_H

#include "model/entry.h"
#include "sources/producers/folder.h"

struct producer {
    const char *name;

    /* Whether the names of the files show it to be this producer's entry, whole or not. */
    bool (*recognises)(const struct folder *folder);

    /* Reads as little as it can: every entry is asked, and only some are then described. */
    tc_status (*read_name)(const struct folder *folder, const char **name);

    /* Fills in an entry that has its name, key and producer, up to but not including sealing. */
    tc_status (*describe)(const struct folder *folder, tc_entry *entry);

    /*
     * NULL, or adds to a described entry what only some copies of its code record. Copies that
     * differ in nothing else count as one entry. After a failure the entry is still whole.
     */
    tc_status (*annotate)(const struct folder *folder, tc_entry *entry);
};

extern const struct producer tilelang_producer;
extern const struct producer triton_producer;
extern const struct producer bitblas_producer;

/* NULL if none recognises the folder. */
const struct producer *producer_of(const struct folder *folder);

#endif
