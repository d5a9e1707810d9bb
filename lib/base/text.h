/* A string that grows. It starts zeroed; running out of memory is reported once, at the end. */
#ifndef TC_BASE_TEXT_H
#define TC_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);

/* Adds `separator` unless the text is still empty. */
void text_separate(struct text *text, const char *separator);

/* Never NULL. */
const char *text_view(const struct text *text);

/* Moves the string into `arena` and frees the text. NULL, with the arena marked, on failure. */
char *text_finish(struct text *text, struct arena *arena);

void text_free(struct text *text);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Either may be NULL, which equals only NULL. */
bool same_text(const char *a, const char *b);

#endif
