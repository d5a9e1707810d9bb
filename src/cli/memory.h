/*
 * Memory for the tool's small things. It lasts until exit, and running out of it ends the process,
 * so callers neither free nor check. Tensors, whose size the user chooses, do not come from here.
 */
#ifndef TOOL_CLI_MEMORY_H
#define TOOL_CLI_MEMORY_H

#include "base/text.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

_Noreturn void exit_without_memory(void);

/* Makes jansson end the process too, rather than leave a fact out of a report. */
void memory_setup(void);

/* Frees all but the shared memory, so that a fuzzer can read one input after another. */
void memory_release(void);

/* Zeroed. */
NEVER_NULL void *allocate(size_t count, size_t item_size);

/* Zeroed, and shared with processes that are forked later. */
NEVER_NULL void *allocate_shared(size_t size);

/* Returns `items` with room for one more than `count`. The array must have grown only this way. */
NEVER_NULL void *grow(void *items, size_t count, size_t item_size);

NEVER_NULL PRINTF_LIKE(1) char *format(const char *pattern, ...);

/* Returns the text's string, and frees the text. */
NEVER_NULL char *finish(struct text *text);

#endif
