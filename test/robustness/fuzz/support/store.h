/* A cache of ours with three entries among its objects, and revisions written from an input. */
#ifndef TEST_FUZZ_SUPPORT_STORE_H
#define TEST_FUZZ_SUPPORT_STORE_H

#include "robustness/fuzz/support/input.h"

#define STORE_NAME "scale"

/* Empties disk_root() and makes the cache there. Returns the directory of its one name. */
const char *store_create(void);

/*
 * Writes each part called NUMBER.json as that revision. In its body, $A to $C stand for the ids of
 * the entries, and $a to $c for their records. It is given its checksum and, unless it has one,
 * the "state" that it should have. A part that is not a JSON object is written as it is.
 */
void store_write_revisions(const char *directory, const struct parts *parts);

/* The same cache with three sound revisions, of which only the second has been indexed. */
const char *store_create_indexed(void);

/* For a GPU that need not be there. Returns NULL if it is refused, with one of `refusals`. */
tc_cache *open_for_hopper(const char *path, const char *trusted_keys, int refusals);

#endif
