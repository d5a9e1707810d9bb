/* Work captured as a CUDA graph, in ranges. The device's context must be current. */
#ifndef TC_DEVICE_CAPTURE_H
#define TC_DEVICE_CAPTURE_H

#include <stdbool.h>

#include "device/driver.h"

/* The nodes that one part of the work became. */
struct node_range {
    cu_node last;  /* of all the work so far */
    bool is_known; /* not if it ends in several nodes, or those are listed out of order */
    size_t first;
    size_t count;
};

/* It starts zeroed. */
struct capture {
    tc_stream stream; /* while it is under way */
    cu_graph graph;
    cu_node *nodes; /* once it has ended */
    size_t node_count;
    size_t located_count;
};

/* Whether work on a caller's stream is being captured. */
tc_status stream_is_capturing(tc_stream stream, bool *is_capturing);

/* One that waits for no other. */
tc_status stream_create(tc_stream *stream);

/* It disturbs no other capture, and forbids nothing. */
tc_status capture_begin(tc_stream stream, struct capture *capture);

/* Notes where a range ends. */
tc_status capture_mark(struct capture *capture, struct node_range *range);

tc_status capture_end(struct capture *capture);

/*
 * Finds the nodes of each marked range in turn. The driver lists nodes in the order of their
 * making, but does not promise to, so check their edges before relying on it.
 */
void capture_locate(struct capture *capture, struct node_range *range);

enum edge {
    EDGE_ORDINARY,     /* it waits for the node listed before it, if any, and for no other */
    EDGE_PROGRAMMATIC, /* the same, but it may start early */
    EDGE_OTHER         /* or the driver would not say */
};

enum edge capture_edge_into(const struct capture *capture, size_t index);

/* Ends it if need be. It is then as if zeroed. */
void capture_free(struct capture *capture);

#endif
