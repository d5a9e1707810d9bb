/* A benchmark with its scores, and what can be made of them. */
#ifndef TOOL_MEASURE_RESULTS_H
#define TOOL_MEASURE_RESULTS_H

#include <tilecache/write.h>

#include "benchmark.h"

struct benchmark_results {
    struct benchmark benchmark;
    struct score *scores; /* a row for each problem */
};

void results_add(struct benchmark_results *results, struct timed_kernel timed);

/* Makes a problem of each distinct shape, on the host or on GPU `ordinal` as the entries need. */
tc_status results_plan(struct benchmark_results *results, const struct entries *entries,
                       struct shapes *shapes, int ordinal);

static inline struct score *results_scores(const struct benchmark_results *results, size_t problem)
{
    return results->scores + problem * results->benchmark.timed_kernel_count;
}

/* How many problems have no winner. */
size_t results_count_unsolved(const struct benchmark_results *results);

/* 0 if there is none. */
double results_reference_latency(const struct benchmark_results *results, size_t problem);

/* Adds a kernel's timings to a change, with `details` among each one's. */
tc_status results_record(const struct benchmark_results *results, size_t timed,
                         const json_t *details, tc_change *change);

void results_add_facts(const struct benchmark_results *results, json_t *facts);

/* From those facts, in a line: where the timings were taken, and how. */
const char *results_conditions(const json_t *facts);

#endif
