/* An entry as a JSON object among the objects. */
#ifndef TC_SOURCES_STORE_RECORD_H
#define TC_SOURCES_STORE_RECORD_H

#include "sources/roster.h"

/* The entry comes back sealed, and without a name. */
tc_status record_read(const char *root, const struct member *member, tc_entry **entry);

/* The entry's binary and source must be stored already. Fills in the whole member. */
tc_status record_write(const char *root, const tc_entry *entry, struct member *member);

#endif
