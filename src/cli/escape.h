/* Makes text from files and users safe to show: what could drive a terminal becomes \xNN. */
#ifndef TOOL_CLI_ESCAPE_H
#define TOOL_CLI_ESCAPE_H

#include <stddef.h>

/* The result is one line of printable UTF-8. */
const char *escape(const char *text);

/* The same, but line ends and tabs stay. */
const char *escape_lines(const char *text);

/* For laying such text out. */
size_t count_characters(const char *text);

/* The bytes in the first `limit` characters. */
size_t length_of_characters(const char *text, size_t limit);

#endif
