/* Making a bundle's bytes. They depend on the entries' content and names, and on nothing else. */
#ifndef TC_SOURCES_BUNDLE_PACK_H
#define TC_SOURCES_BUNDLE_PACK_H

#include "base/os.h"
#include "model/entry.h"

/* The entries may come in any order, and with repeats. */
tc_status bundle_pack(const tc_entry *const *entries, size_t count, struct bytes *bundle);

#endif
