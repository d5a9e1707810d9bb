/* Work captured as a CUDA graph, in stretches. The device's context must be current. */
#ifndef TC_DEVICE_CAPTURE_H
#define TC_DEVICE_CAPTURE_H

#include <stdbool.h>

#include "device/driver.h"

/* The nodes that one part of the work became. */
struct stretch {
    size_t first;
    size_t count;
    cu_node last; /* NULL if it ends in several */
};

/* It starts zeroed. */
struct capture {
    tc_stream stream; /* while it is under way */
    cu_graph graph;
    cu_node *nodes; /* once it has ended */
    size_t node_count;
};

/* Whether work on a caller's stream is being captured. */
tc_status stream_is_capturing(tc_stream stream, bool *is_capturing);

/* One that waits for no other. */
tc_status stream_create(tc_stream *stream);

/* It disturbs no other capture, and forbids nothing. */
tc_status capture_begin(tc_stream stream, struct capture *capture);

/* What has been captured since the last mark. */
tc_status capture_mark(struct capture *capture, struct stretch *stretch);

tc_status capture_end(struct capture *capture);

enum edge {
    EDGE_ORDINARY,     /* it waits for the node listed before it, if any, and for no other */
    EDGE_PROGRAMMATIC, /* it may start early */
    EDGE_OTHER         /* or the driver would not say */
};

enum edge capture_edge_into(const struct capture *capture, size_t index);

/*
 * The driver lists nodes in the order of their making, but does not promise to. This shows that a
 * stretch ends where it should, and its edges show the rest.
 */
bool capture_has_in_order(const struct capture *capture, struct stretch stretch);

/* Ends it if need be. It is then as if zeroed. */
void capture_free(struct capture *capture);

#endif
