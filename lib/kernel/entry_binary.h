/* Finds an entry's binary, verifies it, and checks who could have written what leads to it. */
#ifndef TC_KERNEL_ENTRY_BINARY_H
#define TC_KERNEL_ENTRY_BINARY_H

#include "abi/binary.h"

struct entry_binary {
    struct binary binary;
    struct artifact artifact;
    struct source *source; /* held, or NULL */
    char path[PATH_MAX];
};

/* Opens the copy that came with the entry, whose source must be open. */
tc_status entry_binary_open_own(const tc_entry *entry, struct entry_binary *found);

/* Opens the newest sound copy in the entry's layer. The entry's own source may have been closed. */
tc_status entry_binary_open_any(const tc_entry *entry, struct entry_binary *found);

/* For either, whatever the result. */
void entry_binary_close(struct entry_binary *found);

#endif
