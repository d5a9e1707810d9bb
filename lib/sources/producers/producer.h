/* A compiler whose cache we read in place. A new one is a reader and a row in producers.c. */
#ifndef TC_SOURCES_PRODUCERS_PRODUCER_H
#define TC_SOURCES_PRODUCERS_PRODUCER_H

#include "abi/findings.h"
#include "sources/producers/folder.h"

struct import {
    const tc_entry *entry; /* as it is to be stored */
    const char *source;
    const char *grid; /* as the user gave it, or NULL */
    int grid_axis_count;
    json_t *earlier; /* an object in which to remember the change's other entries */
};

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

    /* NULL, or adds what its source implies for an entry, in place or imported. */
    tc_status (*imply)(const struct bytes *binary, const char *source, struct findings *findings);

    /* NULL, or holds an entry that a user refines against its source. Fails with TC_ERROR_ARGUMENT.
     */
    tc_status (*check_import)(const struct import *import);

    /*
     * NULL, or reads a folder that holds no entry but a note on those of one name. It leaves `note`
     * NULL for any other folder. `take_notes` then gets each such entry, with an array of the
     * notes.
     */
    tc_status (*read_note)(const struct folder *folder, const char **name, json_t **note);
    tc_status (*take_notes)(const json_t *notes, tc_entry *entry);
};

extern const struct producer tilelang_producer;
extern const struct producer triton_producer;
extern const struct producer bitblas_producer;

/* NULL if none recognises the folder. */
const struct producer *producer_of(const struct folder *folder);

/* NULL for a name that is none of theirs, or is NULL. */
const struct producer *producer_named(const char *name);

#endif
