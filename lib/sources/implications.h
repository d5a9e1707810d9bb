/* Works out what an entry's code implies, by asking its ABI and its producer. */
#ifndef TC_SOURCES_IMPLICATIONS_H
#define TC_SOURCES_IMPLICATIONS_H

#include "base/os.h"
#include "model/entry.h"

/* For an entry that has been described and is yet to be sealed. `source` may be NULL. */
tc_status implications_find(tc_entry *entry, const struct bytes *binary, const char *source);

/*
 * The same for a sealed entry that was stored without them, whose files it reads. If those are
 * damaged it finds nothing, and leaves the complaint to loading.
 */
tc_status implications_supply(tc_entry *entry);

#endif
