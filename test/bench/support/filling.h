/* Fills caches quickly: a program that links this skips every fsync, unless it says otherwise. */
#ifndef TEST_BENCH_FILLING_H
#define TEST_BENCH_FILLING_H

#include <stdbool.h>

extern bool syncs_are_real;

/* As one revision, variants of kernels/three.c that take `first` columns, one more, and so on. */
void publish_variants(const char *cache, const char *name, int first, int count);

#endif
