#ifndef TC_BASE_UTF8_H
#define TC_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the character at `text`, or 0 if it is malformed or a control character. */
size_t utf8_printable_size(const char *text);

bool utf8_is_printable(const char *text);

#endif
