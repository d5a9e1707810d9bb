/* Who is timed next, and what the timings come to. It runs nothing itself. */
#ifndef TOOL_MEASURE_RACE_H
#define TOOL_MEASURE_RACE_H

#include "method.h"

struct runner {
    bool can_win; /* a reference, for one, is only timed */
    bool is_running;
    double *samples;
    size_t sample_count;

    /* Results. */
    double latency;
    double spread;
};

/* Runs one runner once. A failure ends the race. */
typedef tc_status (*race_timer)(size_t runner, void *context, double *nanoseconds);

/* Each runner that `is_running` needs room for the method's repetitions. */
tc_status race_run(struct runner *runners, size_t count, const struct method *method,
                   race_timer time, void *context);

/* Whether two latencies differ by no more than their noise. */
bool race_is_tie(double latency, double spread, size_t samples, double best, double best_spread);

#endif
