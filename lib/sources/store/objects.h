/* Immutable files, each named by the hash of its content. */
#ifndef TC_SOURCES_STORE_OBJECTS_H
#define TC_SOURCES_STORE_OBJECTS_H

#include "sources/store/pins.h"

tc_status object_path(const char *root, const struct hash *hash, char path[PATH_MAX]);

/* A missing or altered object is TC_ERROR_CORRUPT. */
tc_status object_read(const char *root, const struct hash *hash, size_t limit, struct bytes *bytes);

/* Pins the bytes, and stores them durably in place of any damaged copy. */
tc_status object_write(const char *root, struct pins *pins, const void *data, size_t size,
                       struct hash *hash);

/* Takes the object back if a collector has moved it aside. If it is gone, TC_ERROR_CORRUPT. */
tc_status object_secure(const char *root, const struct hash *hash);

#endif
