#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every entry and kernel has an arena, and there may be very many, so little is left unused. */
enum { BLOCK_SIZE = 256, MAX_SHARING_SIZE = 96, ALIGNMENT = alignof(int64_t) };

struct arena_block {
    struct arena_block *next;
    alignas(ALIGNMENT) unsigned char bytes[];
};

static unsigned char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block) {
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

static void *allocate(struct arena *arena, size_t size)
{
#ifdef ARENA_UNSHARED /* for fuzzers: a sanitizer sees an overrun only at the end of a block */
    return add_block(arena, size);
#endif
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->unused || size > arena->unused_size) {
        if (size > MAX_SHARING_SIZE) {
            return add_block(arena, size);
        }
        unsigned char *bytes = add_block(arena, BLOCK_SIZE);
        if (!bytes) {
            return NULL;
        }
        arena->unused = bytes;
        arena->unused_size = BLOCK_SIZE;
    }
    void *memory = arena->unused;
    arena->unused += size;
    arena->unused_size -= (uint32_t)size;
    return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size)
{
    size_t size;
    bool too_large = __builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2;
    void *memory = too_large ? NULL : allocate(arena, size);
    if (!memory) {
        arena->failed = true;
    }
    return memory;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = arena_array(arena, count, item_size);
    if (copy && count > 0) {
        memcpy(copy, items, count * item_size);
    }
    return copy;
}

char *arena_substring(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_array(arena, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
    }
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_substring(arena, text, strlen(text)) : NULL;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = arena_array(arena, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* Capacities are powers of two, so the count alone tells when the array is full. */
    if (count == 0) {
        return arena_array(arena, 1, item_size);
    }
    if ((count & (count - 1)) != 0) {
        return items;
    }
    void *larger = arena_array(arena, count * 2, item_size);
    if (larger) {
        memcpy(larger, items, count * item_size);
    }
    return larger;
}

void arena_free(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *next = block->next;
        free(block);
        block = next;
    }
}
