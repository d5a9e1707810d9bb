/* Numbers as people type them. The whole text must be one number, in range. */
#ifndef TOOL_CLI_NUMBER_H
#define TOOL_CLI_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
bool parse_integer(const char *text, int64_t *value);
bool parse_unsigned(const char *text, uint64_t *value);

bool parse_real(const char *text, double *value);

#endif
