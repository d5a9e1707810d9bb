/* Times single runs, on the GPU or on the host. */
#ifndef TOOL_MEASURE_STOPWATCH_H
#define TOOL_MEASURE_STOPWATCH_H

#include "../data/processor.h"
#include "stream_gate.h"

struct stopwatch {
    const struct processor *processor;
    struct stream_gate gate;
    cu_event start;
    cu_event stop;
    void *flush_buffer; /* written to empty the L2 cache */
    size_t flush_buffer_size;
    double start_seconds;
};

/* It lasts as long as the process. */
tc_status stopwatch_open(const struct processor *processor, struct stopwatch *stopwatch);

/* Has the GPU wait until the whole run is queued, and then empty its L2 cache. */
tc_status stopwatch_prepare(const struct stopwatch *stopwatch);

tc_status stopwatch_start(struct stopwatch *stopwatch);

/* Waits for the run. A fault in it is TC_ERROR_KERNEL. */
tc_status stopwatch_stop(const struct stopwatch *stopwatch, double *nanoseconds);

#endif
