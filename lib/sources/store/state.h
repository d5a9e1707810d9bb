/* What a name holds at one revision. */
#ifndef TC_SOURCES_STORE_STATE_H
#define TC_SOURCES_STORE_STATE_H

#include "sources/store/name.h"
#include "sources/variant_list.h"

/* It starts zeroed, as a name with no revision. Free its variant list, whatever a call's result. */
struct state {
    int64_t number;
    struct hash checksum; /* of that revision */
    char name[MAX_NAME_LENGTH + 1];
    struct variant_list variants;
    bool is_indexed; /* if not, its writer may have died before syncing it */
};

/* Whether the index may stand in for revisions. Either way it can show that some were lost. */
enum index_use { USE_INDEX, IGNORE_INDEX };

/* If revisions are damaged or lost, it fails with TC_ERROR_CORRUPT but still sets the number. */
tc_status state_read_latest(const char *directory, enum index_use index_use, struct state *state);

tc_status state_read_at(const char *directory, int64_t number, struct state *state);

/* Fails if the directory is not the one for the state's name. */
tc_status state_check_belongs(const char *root, const char *directory, const struct state *state);

/* Whether there is a later revision by now. Keeps the last error. */
bool state_is_outdated(const char *directory, const struct state *state);

#endif
