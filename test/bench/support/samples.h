/*
 * Benchmarks print samples, a line each, and table.c sums them up. The first contender at a piece
 * of work is its floor.
 */
#ifndef TEST_BENCH_SAMPLES_H
#define TEST_BENCH_SAMPLES_H

#include <stddef.h>

double now_ns(void);

/* Sorts the values. */
double median_of(double *values, size_t count);

void print_sample(const char *work, const char *contender, double value, const char *unit);

/* Runs a fresh process, whose samples become ours. It must succeed. */
void run_again(const char *const argv[]);

/* A line to stand under the work's title. */
void print_method(const char *work, const char *text);

#endif
