/* A contest with its scores, and what can be made of them. */
#ifndef TOOL_MEASURE_STUDY_H
#define TOOL_MEASURE_STUDY_H

#include <tilecache/write.h>

#include "contest.h"

struct study {
    struct contest contest;
    struct score *scores; /* a row for each problem */
};

void study_add(struct study *study, struct contestant contestant);

/* Makes a problem of each distinct shape, on the host or on GPU `ordinal` as the entries need. */
tc_status study_plan(struct study *study, const struct entries *entries, struct shapes *shapes,
                     int ordinal);

static inline struct score *study_scores(const struct study *study, size_t problem)
{
    return study->scores + problem * study->contest.contestant_count;
}

/* How many problems have no winner. */
size_t study_count_unsolved(const struct study *study);

/* 0 if there is none. */
double study_reference_latency(const struct study *study, size_t problem);

/* Adds a contestant's timings to a change, with `details` among each one's. */
tc_status study_record(const struct study *study, size_t contestant, const json_t *details,
                       tc_change *change);

void study_add_facts(const struct study *study, json_t *facts);

/* From those facts, in a line: where the timings were taken, and how. */
const char *study_conditions(const json_t *facts);

#endif
