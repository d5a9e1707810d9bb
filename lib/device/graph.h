/* A CUDA graph that is ready to launch, and whose nodes can be patched. */
#ifndef TC_DEVICE_GRAPH_H
#define TC_DEVICE_GRAPH_H

#include "device/capture.h"
#include "device/module.h"

/* It starts zeroed. */
struct graph {
    struct capture original;
    cu_executable executable; /* NULL if there is no graph */
    struct node_facts *facts;
};

/* If it succeeds, it takes over the capture, which must have ended, and zeroes it. */
tc_status graph_make(struct capture *capture, struct graph *graph);

/* It is then as if zeroed. Launches under way go on. */
void graph_free(struct graph *graph);

tc_status graph_launch(const struct graph *graph, tc_stream stream);

/* Whether the range may start before the node ahead of it has finished. */
bool graph_starts_early(const struct graph *graph, struct node_range range);

/*
 * These make nodes do other work from the next launch on. They return false, with no message, if
 * that takes more than a patch can change. The graph is then fit only to be freed.
 */
bool graph_patch(struct graph *graph, size_t index, const struct gpu_launch *launch);
bool graph_patch_fill(struct graph *graph, size_t index, const struct gpu_fill *fill);
bool graph_patch_like(struct graph *graph, struct node_range range, const struct capture *models,
                      struct node_range model);

/*
 * Patches every node at once, from a capture of all the work, or changes nothing. Having done so,
 * give graph_list_nodes the same capture before the next patch; a launch need not wait for that.
 */
bool graph_patch_all(struct graph *graph, const struct capture *models);
void graph_list_nodes(struct graph *graph, const struct capture *models);

#endif
