/* The signed 8-bit floating-point formats. */
#ifndef TOOL_DATA_FLOAT8_H
#define TOOL_DATA_FLOAT8_H

#include <tilecache.h>

struct float8_format;

/* NULL for any other dtype. */
const struct float8_format *float8_format_of(tc_dtype dtype);

double float8_to_double(const struct float8_format *format, uint8_t bits);

/* Rounds to nearest, ties to even. What is too large becomes the largest finite value. */
uint8_t float8_from_double(const struct float8_format *format, double value);

#endif
