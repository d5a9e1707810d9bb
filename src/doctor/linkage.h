/* What a shared library asks of the dynamic loader, and the symbols and versions that it offers. */
#ifndef TOOL_DOCTOR_LINKAGE_H
#define TOOL_DOCTOR_LINKAGE_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include <tilecache/inspect.h>

struct need {
    const char *library;
    const char *version; /* NULL for the library itself */
};

struct linkage {
    const char *path;
    const char *rpath;   /* NULL if it has none */
    const char *runpath; /* likewise */
    struct need *needs;
    size_t need_count;
    const char **versions;
    size_t version_count;
    json_t *exports; /* each has a key for each symbol */
    json_t *imports; /* but for those that may stay undefined */
};

/* NULL unless the file is a readable library for this CPU. Each path is read only once. */
const struct linkage *linkage_read(const char *path);

/* The same for an entry's binary, which may lie within a bundle. */
const struct linkage *linkage_of_entry(const tc_entry_info *info);

/* As the loader has it, a library without any versions offers them all. */
bool linkage_offers(const struct linkage *linkage, const char *version);

#endif
