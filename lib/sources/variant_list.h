/*
 * Which variants a name holds, without their entries.
 *
 * This is what a revision changes, and what an index and a bundle's table store. Each variant_ref
 * gives a variant's id, the record from which its entry can be read, and a sieve that rules it out
 * for most calls that it cannot take.
 */
#ifndef TC_SOURCES_VARIANT_LIST_H
#define TC_SOURCES_VARIANT_LIST_H

#include "model/entry.h"
#include "model/sieve.h"

enum { KEY_START_SIZE = 7, MAX_VARIANTS = 200000 };

/* Stored as it is: a change here needs a new index magic, and a new bundle version. */
struct variant_ref {
    struct hash id;
    struct hash record;             /* the object that describes it, in a cache of ours */
    struct sieve sieve;             /* all zero, which passes anything, unless summarised */
    char key_start[KEY_START_SIZE]; /* of the producer's key, with no terminator if full */
    uint8_t is_summarised;
};

/* It starts zeroed. */
struct variant_list {
    struct variant_ref *refs; /* sorted by id; from malloc */
    size_t count;
    struct hash default_id; /* all zero if there is none */
};

/* Makes an empty variant list with room for `capacity` variants. */
tc_status variant_list_reserve(struct variant_list *variants, size_t capacity);
void variant_list_free(struct variant_list *variants);

/* NULL if there is none with that id. */
struct variant_ref *variant_list_find(const struct variant_list *variants, const struct hash *id);

/* A hash of the variants' ids and records, and of the default. */
tc_status variant_list_fingerprint(const struct variant_list *variants, struct hash *fingerprint);

/* One step from a variant list to the next. A record of all zeros removes the variant. */
struct variant_edit {
    struct variant_ref ref;
    int64_t order; /* of several edits to one id, the highest counts */
};

/* Sorts `edits`. The result has no default. Too large a one is TC_ERROR_UNSUPPORTED. */
tc_status variant_list_apply(const struct variant_list *before, struct variant_edit *edits,
                             size_t edit_count, struct variant_list *after);

void variant_ref_summarise(struct variant_ref *ref, const tc_entry *entry);

#endif
