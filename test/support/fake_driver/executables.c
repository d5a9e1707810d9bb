/* Graphs that are ready to launch. No patch changes an edge or checks it, and only an update of the
 * whole graph can change a cluster. */
#include <string.h>

#include "support/fake_driver/internal.h"

struct CUgraphExec_st {
    cu_context context;
    struct CUgraph_st copy;
    cu_node originals[MAX_NODES];
};

static cu_result cuGraphInstantiateWithFlags(cu_executable *executable, cu_graph graph,
                                             unsigned long long flags)
{
    (void)flags;
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    *executable = create_object(sizeof **executable);
    (*executable)->context = fake_current_context();
    for (size_t i = 0; i < graph->count; i++) {
        (*executable)->originals[i] = graph->nodes[i];
        add_node(&(*executable)->copy, &graph->nodes[i]->work);
    }
    return DRIVER_SUCCESS;
}

static cu_result cuGraphExecDestroy(cu_executable executable)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        destroy_nodes(&executable->copy);
        destroy_object(executable);
    }
    return result;
}

/* NULL unless `original` is a node of that type in the graph that was instantiated. */
static cu_node find_copy(cu_executable executable, cu_node original, int type)
{
    for (size_t i = 0; i < executable->copy.count; i++) {
        if (executable->originals[i] == original && original->work.type == type) {
            return executable->copy.nodes[i];
        }
    }
    return NULL;
}

/* The real driver may refuse any change in the size of a memset. This one refuses to grow. */
static bool can_become(cu_node original, const struct work *wanted)
{
    return wanted->type == original->work.type &&
           wanted->launch.is_cooperative == original->work.launch.is_cooperative &&
           wanted->fill.width <= original->work.fill.width;
}

static void patch(cu_node node, const struct work *wanted)
{
    bool is_programmatic = node->work.launch.is_programmatic;
    node->work = *wanted;
    node->work.launch.is_programmatic = is_programmatic;
    keep_arguments(&node->work, &node->arguments);
}

static cu_result cuGraphExecKernelNodeSetParams(cu_executable executable, cu_node original,
                                                const struct cu_kernel_node *params)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    cu_node node = find_copy(executable, original, DRIVER_NODE_KERNEL);
    if (!node) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    struct work work = node->work;
    work.launch.shared_bytes = params->shared_bytes;
    work.launch.params = params->params;
    memcpy(work.launch.grid, params->grid, sizeof params->grid);
    memcpy(work.launch.block, params->block, sizeof params->block);
    result = bind_function(&work, params->function);
    if (result == DRIVER_SUCCESS) {
        patch(node, &work);
    }
    return result;
}

static cu_result cuGraphExecMemsetNodeSetParams(cu_executable executable, cu_node original,
                                                const struct cu_memset_node *params,
                                                cu_context context)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    cu_node node = find_copy(executable, original, DRIVER_NODE_MEMSET);
    const struct work work = {.type = DRIVER_NODE_MEMSET, .fill = *params};
    if (!node || context != executable->context || !can_become(original, &work)) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    patch(node, &work);
    return DRIVER_SUCCESS;
}

static cu_result cuGraphExecUpdate(cu_executable executable, cu_graph graph,
                                   struct cu_update_outcome *outcome)
{
    *outcome = (struct cu_update_outcome){0};
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (graph->count != executable->copy.count) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < graph->count; i++) {
        if (!can_become(executable->originals[i], &graph->nodes[i]->work)) {
            return FAKE_ERROR_INVALID_VALUE;
        }
    }
    for (size_t i = 0; i < graph->count; i++) {
        patch(executable->copy.nodes[i], &graph->nodes[i]->work);
    }
    return DRIVER_SUCCESS;
}

static cu_result cuGraphLaunch(cu_executable executable, tc_stream stream)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS && executable->context != fake_current_context()) {
        result = FAKE_ERROR_INVALID_CONTEXT;
    }
    if (result == DRIVER_SUCCESS) {
        result = forbid_capture(stream);
    }
    for (size_t i = 0; result == DRIVER_SUCCESS && i < executable->copy.count; i++) {
        perform(&executable->copy.nodes[i]->work, stream);
    }
    return result;
}

struct fake_function executable_functions[] = {
    {.name = "cuGraphInstantiateWithFlags",
     .version = 11040,
     .address = (any_function)cuGraphInstantiateWithFlags},
    {.name = "cuGraphExecDestroy", .version = 10000, .address = (any_function)cuGraphExecDestroy},
    {.name = "cuGraphExecKernelNodeSetParams",
     .version = 12000,
     .address = (any_function)cuGraphExecKernelNodeSetParams},
    {.name = "cuGraphExecMemsetNodeSetParams",
     .version = 10020,
     .address = (any_function)cuGraphExecMemsetNodeSetParams},
    {.name = "cuGraphLaunch", .version = 10000, .address = (any_function)cuGraphLaunch},
    {.name = "cuGraphExecUpdate", .version = 12000, .address = (any_function)cuGraphExecUpdate},
    {0},
};
