/* Finding the entries that the user means. */
#ifndef TOOL_CACHE_ENTRIES_H
#define TOOL_CACHE_ENTRIES_H

#include <stdbool.h>

#include <tilecache/inspect.h>

#include "base/os.h"

/* Starts zeroed. */
struct entries {
    const tc_entry **items;
    size_t count;
};

void entries_add(struct entries *entries, const tc_entry *entry);

/* As tc_list. After a failure, `entries` still holds what could be read. */
tc_status entries_list(tc_cache *cache, const char *name, struct entries *entries);

/* The one entry that `name` stands for, though it may be filed under several names. */
tc_status entries_find_one(tc_cache *cache, const char *name, const tc_entry **entry);

/* Fails unless the entries of `name` are interchangeable, which a producer's name never proves. */
tc_status entries_check_variants(tc_cache *cache, const char *name);

bool entry_is_for_amd(const tc_entry *entry);

/* Leaves out those for AMD GPUs, which the tool cannot run. Fails if there are no others. */
tc_status entries_keep_runnable(struct entries *entries, const char *name);

/* For a message: a line for each of the first few, each after a newline. */
const char *entries_text(const struct entries *entries);

/* The caller frees the data. */
tc_status entry_read_binary(const tc_entry_info *info, struct bytes *binary);

/* The start of its id, and its config. */
const char *entry_label(const tc_entry *entry);

#endif
