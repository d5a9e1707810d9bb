/* Tells the user what a listing left out, without drowning it. */
#ifndef TOOL_CACHE_SKIPS_H
#define TOOL_CACHE_SKIPS_H

#include <stdbool.h>

#include <tilecache.h>

/* Starts zeroed. */
struct skips {
    struct skip *items;
    size_t count;
};

/* A tc_log_fn whose context is a `struct skips`. */
void skips_note(tc_log_level level, const char *message, void *skips);

/* To standard error: all of them, or the first few warnings and a count of the rest. */
void skips_print(const struct skips *skips, bool in_full);

#endif
