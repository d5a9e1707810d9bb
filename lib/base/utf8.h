#ifndef TC_BASE_UTF8_H
#define TC_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the character at `text`, or 0 if it is malformed or a control character. */
size_t utf8_printable_size(const char *text);

bool utf8_is_printable(const char *text);

/* Editors on Windows start a file with a byte order mark. This is the size of UTF-8's, or 0. */
size_t utf8_mark_size(const char *text, size_t size);
bool has_utf16_mark(const char *text, size_t size);

#endif
