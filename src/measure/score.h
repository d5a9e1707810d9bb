/* How one kernel did at one problem. */
#ifndef TOOL_MEASURE_SCORE_H
#define TOOL_MEASURE_SCORE_H

#include <jansson.h>
#include <stdbool.h>

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_PASSED,
    OUTCOME_UNFIT,
    OUTCOME_SKIPPED,
    OUTCOME_REJECTED, /* for what it did at another shape */
    /* These disqualify. */
    OUTCOME_WRONG,
    OUTCOME_FAILED,
    OUTCOME_TIMED_OUT,
    OUTCOME_COUNT
};

enum { REASON_SIZE = 400 };

struct score {
    enum outcome outcome;
    char reason[REASON_SIZE];
    double latency; /* in nanoseconds */
    double spread;
    size_t samples;
};

/* Keeps the first line of the reason. */
void score_set(struct score *score, enum outcome outcome, const char *reason);

/* Whether it has passed, or still may. */
bool score_is_in_play(const struct score *score);
bool score_disqualifies(const struct score *score);

void score_add_facts(const struct score *score, json_t *facts);

/* False if the facts are not a score's. */
bool score_from_facts(const json_t *facts, struct score *score);

#endif
