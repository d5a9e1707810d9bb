#include "device/capture.h"

#include <stdlib.h>

#include "base/error.h"

tc_status stream_is_capturing(tc_stream stream, bool *is_capturing)
{
    int state = DRIVER_CAPTURE_NONE;
    tc_status status =
        driver_check(driver.cuStreamIsCapturing(stream, &state), "cuStreamIsCapturing");
    *is_capturing = state != DRIVER_CAPTURE_NONE;
    return status;
}

tc_status stream_create(tc_stream *stream)
{
    tc_stream made = NULL;
    tc_status status =
        driver_check(driver.cuStreamCreate(&made, DRIVER_STREAM_NON_BLOCKING), "cuStreamCreate");
    *stream = status == TC_OK ? made : NULL;
    return status;
}

tc_status capture_begin(tc_stream stream, struct capture *capture)
{
    tc_status status = driver_check(
        driver.cuStreamBeginCapture(stream, DRIVER_CAPTURE_MODE_RELAXED), "cuStreamBeginCapture");
    *capture = (struct capture){.stream = status == TC_OK ? stream : NULL};
    return status;
}

tc_status capture_mark(struct capture *capture, struct node_range *range)
{
    int state = DRIVER_CAPTURE_NONE;
    cu_graph graph = NULL;
    const cu_node *ends = NULL;
    size_t end_count = 0;
    cu_result result =
        driver.cuStreamGetCaptureInfo(capture->stream, &state, NULL, &graph, &ends, &end_count);
    tc_status status = driver_check(result, "cuStreamGetCaptureInfo");
    if (status == TC_OK && state != DRIVER_CAPTURE_ACTIVE) {
        return fail(TC_ERROR_KERNEL,
                    "it cannot be captured in a graph, as it waits for the GPU or "
                    "does something else that a capture forbids; launch it on its own");
    }
    *range =
        (struct node_range){.last = end_count == 1 ? ends[0] : NULL, .is_known = end_count <= 1};
    return status;
}

static tc_status list_nodes(struct capture *capture, cu_node *nodes)
{
    return driver_check(driver.cuGraphGetNodes(capture->graph, nodes, &capture->node_count),
                        "cuGraphGetNodes");
}

tc_status capture_end(struct capture *capture)
{
    cu_result result = driver.cuStreamEndCapture(capture->stream, &capture->graph);
    capture->stream = NULL;
    tc_status status = driver_check(result, "cuStreamEndCapture");
    if (status == TC_OK) {
        status = list_nodes(capture, NULL);
    }
    if (status != TC_OK || capture->node_count == 0) {
        return status;
    }
    capture->nodes = calloc(capture->node_count, sizeof(cu_node));
    return capture->nodes ? list_nodes(capture, capture->nodes) : fail_no_memory();
}

static cu_node node_before(const struct capture *capture, size_t index)
{
    return index > 0 ? capture->nodes[index - 1] : NULL;
}

void capture_locate(struct capture *capture, struct node_range *range)
{
    size_t end = capture->located_count;
    while (end <= capture->node_count && node_before(capture, end) != range->last) {
        end++;
    }
    range->is_known &= end <= capture->node_count;
    if (range->is_known) {
        range->first = capture->located_count;
        range->count = end - range->first;
        capture->located_count = end;
    }
}

/* Older drivers have only ordinary edges, and no way to ask for their kind. */
static cu_result list_edges(cu_node node, cu_node *before, struct cu_edge *edges, size_t *count)
{
    return driver.cuGraphNodeGetDependencies_12030
               ? driver.cuGraphNodeGetDependencies_12030(node, before, edges, count)
               : driver.cuGraphNodeGetDependencies(node, before, count);
}

enum edge capture_edge_into(const struct capture *capture, size_t index)
{
    cu_node before[2] = {0};
    struct cu_edge edges[2] = {0};
    size_t count = 2;
    if (list_edges(capture->nodes[index], before, edges, &count) != DRIVER_SUCCESS || count > 1 ||
        before[0] != node_before(capture, index)) {
        return EDGE_OTHER;
    }
    if (edges[0].type == DRIVER_EDGE_PROGRAMMATIC &&
        edges[0].from_port == DRIVER_PORT_PROGRAMMATIC) {
        return EDGE_PROGRAMMATIC;
    }
    return edges[0].type == 0 && edges[0].from_port == 0 ? EDGE_ORDINARY : EDGE_OTHER;
}

void capture_free(struct capture *capture)
{
    if (capture->stream) {
        driver.cuStreamEndCapture(capture->stream, &capture->graph);
    }
    if (capture->graph) {
        driver.cuGraphDestroy(capture->graph);
    }
    free(capture->nodes);
    *capture = (struct capture){0};
}
