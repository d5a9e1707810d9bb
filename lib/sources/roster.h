/* Which entries a name holds, without the entries themselves. */
#ifndef TC_SOURCES_ROSTER_H
#define TC_SOURCES_ROSTER_H

#include "model/entry.h"
#include "model/sieve.h"

enum { KEY_START_SIZE = 7, MAX_ROSTER_SIZE = 200000 };

/* Stored as it is: a change here needs a new index magic, and a new bundle version. */
struct member {
    struct hash id;
    struct hash record;             /* the object that describes it, in a cache of ours */
    struct sieve sieve;             /* all zero, which passes anything, unless summarised */
    char key_start[KEY_START_SIZE]; /* of the producer's key, with no terminator if full */
    uint8_t is_summarised;
};

/* It starts zeroed. */
struct roster {
    struct member *members; /* sorted by id; from malloc */
    size_t count;
    struct hash default_id; /* all zero if there is none */
};

/* Makes an empty roster with room for `capacity` members. */
tc_status roster_reserve(struct roster *roster, size_t capacity);
void roster_free(struct roster *roster);

/* NULL if there is none with that id. */
struct member *roster_find(const struct roster *roster, const struct hash *id);

/* A hash of the members' ids and records, and of the default. */
tc_status roster_fingerprint(const struct roster *roster, struct hash *fingerprint);

/* One step from a roster to the next. A record of all zeros removes the member. */
struct roster_edit {
    struct member member;
    int64_t order; /* of several edits to one id, the highest counts */
};

/* Sorts `edits`. The result has no default. Too large a one is TC_ERROR_UNSUPPORTED. */
tc_status roster_apply(const struct roster *before, struct roster_edit *edits, size_t edit_count,
                       struct roster *after);

void member_summarise(struct member *member, const tc_entry *entry);

#endif
