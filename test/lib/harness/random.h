/* The same pseudo-random numbers on every run and every machine. */
#ifndef TEST_LIB_RANDOM_H
#define TEST_LIB_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);
bool one_in(size_t count);

#endif
