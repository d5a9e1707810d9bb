/* What must hold of whatever a parser refuses or accepts. */
#ifndef TEST_FUZZ_SUPPORT_PROPERTIES_H
#define TEST_FUZZ_SUPPORT_PROPERTIES_H

#include "base/os.h"
#include "model/entry.h"

/* Sets of statuses. */
enum {
    BAD_TEXT = 1 << TC_ERROR_ARGUMENT,
    BAD_FILE = 1 << TC_ERROR_CORRUPT | 1 << TC_ERROR_UNSUPPORTED,
    UNSUPPORTED = 1 << TC_ERROR_UNSUPPORTED,
    UNTRUSTED = 1 << TC_ERROR_UNTRUSTED,
    NO_MATCH = 1 << TC_ERROR_NO_MATCH
};

/* Whether the call succeeded. If not, it must have given one of `refusals`, and a message. */
#define accepted(call, refusals) accepted_at(__FILE__, __LINE__, (forget_error(), call), refusals)
bool accepted_at(const char *file, int line, tc_status status, int refusals);
void forget_error(void);

/* Its text reads back as itself, and the checks of calls agree on it. */
void check_signature(const struct signature *signature);

/* A sealed entry is whole. Unless it is refused, its record reads back as the same entry. */
void check_entry(const tc_entry *entry);

/* Gives an entry with this signature the binary, as `add` would. False if it is refused. */
bool check_adding(const struct bytes *binary, const char *signature, const char *launch);

/* Lists the cache, checks each entry and looks it up. Returns the names and ids, a line each. */
const char *check_cache(tc_cache *cache, int refusals);

#endif
