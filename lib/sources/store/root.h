/* The top directory of a cache of ours. docs/format.md specifies all that lies in it. */
#ifndef TC_SOURCES_STORE_ROOT_H
#define TC_SOURCES_STORE_ROOT_H

#include "base/os.h"

#define MARKER "tilecache.json"
#define STAGING_DIRECTORY ".staging"

enum root_kind {
    ROOT_OURS,
    ROOT_VACANT, /* missing or empty */
    ROOT_FOREIGN
};

/* A cache of ours in a format that we do not know is TC_ERROR_UNSUPPORTED. */
tc_status root_examine(const char *root, enum root_kind *kind);

/* For a cache that was there: an unmounted volume must not pass for one that holds nothing. */
tc_status root_find_marker(const char *root, struct stat *marker);

/* Only a transient error fails. */
tc_status root_has_child(const char *root, const char *name, bool *exists);

/* For when a name is not found. `names` is made before `objects`, so its loss can be seen. */
tc_status root_check_names(const char *root);

/* Fails unless there is a cache of ours, or room for one. Writes nothing. */
tc_status root_check_writable(const char *root);

/* Makes the cache unless it exists. */
tc_status root_create(const char *root);

/* Puts a file at `path` in one step, in place of any other. It syncs no directory. */
tc_status root_replace(const char *root, const char *path, const void *data, size_t size,
                       bool durable);

/* Durably puts a file at `path`, unless one is there, which sets `taken`. */
tc_status root_claim(const char *root, const char *path, const char *text, bool *taken);

#endif
