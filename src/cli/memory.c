#include "memory.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct arena arena;

void exit_without_memory(void)
{
    fputs("tilecache: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *or_exit(void *memory)
{
    if (!memory) {
        exit_without_memory();
    }
    return memory;
}

static void *malloc_or_exit(size_t size)
{
    return or_exit(malloc(size));
}

void memory_setup(void)
{
    json_set_alloc_funcs(malloc_or_exit, free);
}

void memory_release(void)
{
    arena_free(&arena);
}

void *allocate(size_t count, size_t item_size)
{
    return or_exit(arena_array(&arena, count, item_size));
}

void *allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return or_exit(memory == MAP_FAILED ? NULL : memory);
}

void *grow(void *items, size_t count, size_t item_size)
{
    return or_exit(arena_grow(&arena, items, count, item_size));
}

char *format(const char *pattern, ...)
{
    char *formatted = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&formatted, pattern, arguments);
    va_end(arguments);

    char *kept = or_exit(length < 0 ? NULL : arena_string(&arena, formatted));
    free(formatted);
    return kept;
}

char *finish(struct text *text)
{
    return or_exit(text_finish(text, &arena));
}
