/* Made-up inputs, the same on every machine. */
#ifndef TOOL_DATA_RANDOM_H
#define TOOL_DATA_RANDOM_H

#include <tilecache.h>

/*
 * Fills memory with elements of any dtype. Each `sequence` of a seed gives other values.
 * Reals lie between -1 and 1. Integers of up to 8 bits, and untyped memory, take any value.
 * Wider integers are 0 or 1, because kernels use them as indices and lengths.
 */
void random_fill(void *memory, size_t bytes, tc_dtype dtype, uint64_t seed, uint64_t sequence);

#endif
