/* Fitting text to the terminal. */
#ifndef TOOL_CLI_TERMINAL_H
#define TOOL_CLI_TERMINAL_H

#include <stddef.h>

/* Of standard output; SIZE_MAX if that is no terminal, or does not say. */
size_t terminal_width(void);

/* Prints indented lines. They break after commas outside brackets, wherever that is enough. */
void print_wrapped(const char *text, size_t indent, size_t width);

#endif
