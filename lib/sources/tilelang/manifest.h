/* The sizes and SHA-256 digests that newer releases record for an entry's files. */
#ifndef TC_SOURCES_TILELANG_MANIFEST_H
#define TC_SOURCES_TILELANG_MANIFEST_H

#include "sources/producers/folder.h"

/* Checks every file's size. Gives NULL, which the calls below accept, if there is no manifest. */
tc_status manifest_read(const struct folder *folder, json_t **manifest);

/* NULL if the file is not covered. */
const char *manifest_digest(const json_t *manifest, const char *file);

/* As folder_read, and checks the digest. */
tc_status manifest_read_file(const json_t *manifest, const struct folder *folder, const char *file,
                             size_t limit, struct bytes *bytes);

#endif
