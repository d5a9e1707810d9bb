/* A file that has been checked against its record, still open so that we load the very same one. */
#ifndef TC_ABI_BINARY_H
#define TC_ABI_BINARY_H

#include "base/os.h"
#include "model/entry.h"

#define MAX_BINARY_SIZE ((size_t)2 << 30)
#define MAX_SOURCE_SIZE ((size_t)64 << 20)

#define BUNDLE_REPAIR "fetch or pack the bundle again"

struct binary {
    const struct artifact *artifact;
    struct bytes bytes;
    int fd;
    struct stat file;
    bool is_part_of_file; /* in a bundle or a program, so the loader needs a copy */
};

/*
 * A missing or altered file is TC_ERROR_CORRUPT, or TC_ERROR_UNTRUSTED if it was signed. Close the
 * binary whatever the result.
 */
tc_status binary_open(const struct artifact *artifact, struct binary *binary);
void binary_close(struct binary *binary);

/* The same check, for callers that want only the bytes. */
tc_status artifact_read(const struct artifact *artifact, struct bytes *bytes);

/* The whole source of an entry that has one, as one text. */
tc_status entry_read_source(const tc_entry *entry, struct bytes *bytes);

#endif
