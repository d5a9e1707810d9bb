/* Picking entries by what they are, for those who know neither a unique name nor an id. */
#ifndef TOOL_CACHE_FILTER_H
#define TOOL_CACHE_FILTER_H

#include <tilecache/inspect.h>

#include "../cli/command.h"

extern const struct option name_filter, signature_filter, target_filter, config_filter,
    source_filter, newer_filter, older_filter;

struct filter {
    const struct command *command;
    int64_t now;
    int64_t min_age; /* in seconds */
    int64_t max_age;
};

/* Reads the options above. A malformed one is wrong usage. */
tc_status filter_start(struct command *command, struct filter *filter);

/* Whether the entry meets every option that was given. */
bool filter_passes(const struct filter *filter, const tc_entry *entry);

#endif
