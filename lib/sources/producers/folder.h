/*
 * One directory of a producer's cache. Producers write and delete these while we read, so a file
 * that is not there is no damage: it gives TC_ERROR_NO_MATCH.
 */
#ifndef TC_SOURCES_PRODUCERS_FOLDER_H
#define TC_SOURCES_PRODUCERS_FOLDER_H

#include "base/json.h"
#include "base/os.h"
#include "model/entry.h"

enum { MAX_METADATA_SIZE = 1 << 20 };

struct folder {
    const char *path;
    const char *key; /* its own name */
    struct directory files;
    struct arena *arena; /* lasts while the folder is being read */

    /* Asks a reader to leave out what it has learned since release 0.1, to give that one's id. */
    bool is_read_as_formerly;
};

bool folder_has(const struct folder *folder, const char *file);

/* The first of the files, with NULL after the last, that is there; or NULL. */
const char *folder_first_of(const struct folder *folder, const char *const *files);

/* Whether a directory's name could be a producer's key. */
bool looks_like_key(const char *name);

/* Fails with TC_ERROR_NO_MATCH. */
tc_status folder_fail_missing(const char *file);

/* Turns a call's failure for want of the file into TC_ERROR_NO_MATCH. */
tc_status folder_explain_if_missing(tc_status status, const char *file);

tc_status folder_read(const struct folder *folder, const char *file, size_t limit,
                      struct bytes *bytes);
tc_status folder_read_json(const struct folder *folder, const char *file, json_t **object);

/* Makes a file that has been read the entry's binary, whose time is the entry's. */
tc_status folder_set_binary(const struct folder *folder, const char *file,
                            const struct bytes *bytes, tc_entry *entry);

/* Likewise for its source. Called a second time, it adds the file that follows the first. */
tc_status folder_set_source(const struct folder *folder, const char *file,
                            const struct bytes *bytes, tc_entry *entry);

#endif
