/*
 * Holds the default stream back while the host queues work on it. Otherwise the GPU could reach a
 * run's first event and then wait for a slow `call`, such as cuBLAS's, and that wait would be
 * timed.
 */
#ifndef TOOL_MEASURE_STREAM_GATE_H
#define TOOL_MEASURE_STREAM_GATE_H

#include <stdatomic.h>

#include "../data/processor.h"

/* A zeroed gate does nothing. */
struct stream_gate {
    cu_function wait;
    atomic_uint *is_closed; /* in host memory that the GPU can read */
};

/* It lasts as long as the process, and stays zeroed if the driver cannot compile PTX. */
tc_status gate_set_up(const struct processor *processor, struct stream_gate *gate);

/* The GPU gives up waiting after 2 ms, since a `call` may itself wait for the stream. */
tc_status gate_close(const struct stream_gate *gate);
void gate_open(const struct stream_gate *gate);

#endif
