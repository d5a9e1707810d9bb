/* The steps of a sequence, and the graph that they were last made into. */
#ifndef TC_SEQUENCE_SEQUENCE_H
#define TC_SEQUENCE_SEQUENCE_H

#include <tilecache/sequence.h>

#include "device/graph.h"
#include "kernel/kernel.h"
#include "sequence/kept_query.h"

struct sequence_step {
    const tc_kernel *kernel;
    int64_t *words; /* of its frame */
    size_t word_count;
    struct kept_query query;
    bool has_shapeless_param; /* whose size those words lack */
    bool writes_nothing;
    bool has_changed;           /* since the graph was brought up to date */
    bool is_selected;           /* for the next capture */
    struct node_range nodes;    /* in the graph */
    struct node_range captured; /* in the latest capture that it was part of */
};

struct tc_sequence {
    tc_cache *cache;
    struct sequence_step *steps; /* dropped ones stay, in case they are put back as they were */
    size_t length;
    size_t capacity;
    bool has_changed;

    const struct device *device; /* of the stream and the graph */
    tc_stream stream;            /* our own, for capturing */
    struct graph graph;
    size_t graph_length; /* in steps; 0 if there is no graph */
};

/* Launches one step. Its device's context must be current. */
tc_status sequence_run_step(const tc_sequence *sequence, size_t index, tc_stream stream);

/* Fills a frame with what the step has kept of one. */
void sequence_step_frame(const struct sequence_step *step, struct frame *frame);

/* First patches the graph, or builds it anew, so that it does what the steps now say. */
tc_status sequence_launch_graph(tc_sequence *sequence, tc_stream stream);

/* Gives back all that the driver holds for the sequence. It does not touch the cache. */
void sequence_drop_graph(tc_sequence *sequence);

#endif
