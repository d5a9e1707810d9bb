/* Captured graphs, each a chain of kernels and memsets, and what can be asked of them. */
#include <string.h>

#include "support/fake_driver/internal.h"

static size_t swapped_position;

void fake_swap_listed_nodes(size_t position)
{
    swapped_position = position;
}

cu_result add_node(cu_graph graph, const struct work *work)
{
    if (graph->count == MAX_NODES) {
        return DRIVER_ERROR_OUT_OF_MEMORY;
    }
    cu_node node = create_object(sizeof *node);
    node->work = *work;
    node->before = graph->count > 0 ? graph->nodes[graph->count - 1] : NULL;
    /* From here on this describes the edge, and only one between kernels can be programmatic. */
    node->work.launch.is_programmatic &=
        node->before && node->before->work.type == DRIVER_NODE_KERNEL;
    keep_arguments(&node->work, &node->arguments);
    graph->nodes[graph->count++] = node;
    return DRIVER_SUCCESS;
}

void destroy_nodes(cu_graph graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        destroy_object(graph->nodes[i]);
    }
}

static cu_result cuGraphDestroy(cu_graph graph)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        destroy_nodes(graph);
        destroy_object(graph);
    }
    return result;
}

static cu_result cuGraphGetNodes(cu_graph graph, cu_node *nodes, size_t *count)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (!nodes || *count > graph->count) {
        *count = graph->count;
    }
    if (nodes) {
        memcpy(nodes, graph->nodes, *count * sizeof(cu_node));
    }
    if (nodes && swapped_position > 0 && swapped_position < *count) {
        nodes[swapped_position - 1] = graph->nodes[swapped_position];
        nodes[swapped_position] = graph->nodes[swapped_position - 1];
    }
    return DRIVER_SUCCESS;
}

static cu_result cuGraphNodeGetType(cu_node node, int *type)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        *type = node->work.type;
    }
    return result;
}

static cu_result cuGraphNodeGetDependencies(cu_node node, cu_node *before, size_t *count)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (node->work.launch.is_programmatic) {
        return FAKE_ERROR_LOSSY_QUERY;
    }
    before[0] = node->before;
    *count = node->before ? 1 : 0;
    return DRIVER_SUCCESS;
}

static cu_result cuGraphNodeGetDependencies_12030(cu_node node, cu_node *before,
                                                  struct cu_edge *edges, size_t *count)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    const struct cu_edge early = {DRIVER_PORT_PROGRAMMATIC, .type = DRIVER_EDGE_PROGRAMMATIC};
    before[0] = node->before;
    edges[0] = node->work.launch.is_programmatic ? early : (struct cu_edge){0};
    *count = node->before ? 1 : 0;
    return DRIVER_SUCCESS;
}

static cu_result enter_for_node(const char *function, cu_node node, int type)
{
    cu_result result = enter(function);
    return result == DRIVER_SUCCESS && node->work.type != type ? FAKE_ERROR_INVALID_VALUE : result;
}

static cu_result cuGraphKernelNodeGetParams(cu_node node, struct cu_kernel_node *params)
{
    cu_result result = enter_for_node(__func__, node, DRIVER_NODE_KERNEL);
    if (result == DRIVER_SUCCESS) {
        const struct fake_launch *launch = &node->work.launch;
        *params = (struct cu_kernel_node){
            .function = node->work.function,
            .shared_bytes = launch->shared_bytes,
            .params = launch->params,
        };
        memcpy(params->grid, launch->grid, sizeof params->grid);
        memcpy(params->block, launch->block, sizeof params->block);
    }
    return result;
}

static cu_result cuGraphKernelNodeGetAttribute(cu_node node, int id,
                                               struct cu_attribute_value *value)
{
    cu_result result = enter_for_node(__func__, node, DRIVER_NODE_KERNEL);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (id == DRIVER_LAUNCH_CLUSTER) {
        memcpy(value->words, node->work.launch.cluster, sizeof node->work.launch.cluster);
    } else if (id == DRIVER_LAUNCH_COOPERATIVE) {
        value->words[0] = node->work.launch.is_cooperative;
    } else {
        return FAKE_ERROR_INVALID_VALUE;
    }
    return DRIVER_SUCCESS;
}

static cu_result cuGraphMemsetNodeGetParams(cu_node node, struct cu_memset_node *params)
{
    cu_result result = enter_for_node(__func__, node, DRIVER_NODE_MEMSET);
    if (result == DRIVER_SUCCESS) {
        *params = node->work.fill;
    }
    return result;
}

struct fake_function graph_functions[] = {
    {.name = "cuGraphDestroy", .version = 10000, .address = (any_function)cuGraphDestroy},
    {.name = "cuGraphGetNodes", .version = 10000, .address = (any_function)cuGraphGetNodes},
    {.name = "cuGraphNodeGetType", .version = 10000, .address = (any_function)cuGraphNodeGetType},
    {.name = "cuGraphNodeGetDependencies",
     .version = 10000,
     .address = (any_function)cuGraphNodeGetDependencies},
    {.name = "cuGraphKernelNodeGetParams",
     .version = 12000,
     .address = (any_function)cuGraphKernelNodeGetParams},
    {.name = "cuGraphKernelNodeGetAttribute",
     .version = 11000,
     .address = (any_function)cuGraphKernelNodeGetAttribute},
    {.name = "cuGraphMemsetNodeGetParams",
     .version = 10000,
     .address = (any_function)cuGraphMemsetNodeGetParams},
    {.name = "cuGraphNodeGetDependencies_12030",
     .version = 12030,
     .address = (any_function)cuGraphNodeGetDependencies_12030},
    {0},
};
