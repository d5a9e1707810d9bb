/* Memory that is freed all at once. An arena starts zeroed, and is not thread-safe. */
#ifndef TC_BASE_ARENA_H
#define TC_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct arena {
    struct arena_block *blocks;
    unsigned char *unused; /* the rest of the block that small requests share */
    uint32_t unused_size;
    bool failed; /* stays set, so that a run of copies needs one check */
};

/* These return NULL when memory runs out. New memory is zeroed, and aligned to 8 bytes. */
void *arena_array(struct arena *arena, size_t count, size_t item_size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size);
char *arena_substring(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

/* A copy of NULL is NULL. */
char *arena_string(struct arena *arena, const char *text);

/* Returns `items` with room for one more than `count`. The array must have grown only this way. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);

/* TC_ERROR_NO_MEMORY if any request has failed. */
static inline tc_status arena_status(const struct arena *arena)
{
    return arena->failed ? fail_no_memory() : TC_OK;
}

/* Leaves the arena empty and usable. The arena may itself lie in its own memory. */
void arena_free(struct arena *arena);

#endif
