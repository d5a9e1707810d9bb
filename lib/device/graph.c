#include "device/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* How a kernel is launched, apart from its parameters. No patch changes any of it. */
struct launch_traits {
    unsigned cluster[3]; /* ones for none */
    bool is_cooperative;
    bool may_start_early; /* before the node ahead has finished */
};

struct node_facts {
    int type;                     /* DRIVER_NODE_OTHER if it cannot be patched */
    struct cu_kernel_node kernel; /* as last patched; its arguments are gone */
    struct launch_traits traits;
};

static bool read_attribute(cu_node node, int id, struct cu_attribute_value *value)
{
    *value = (struct cu_attribute_value){0};
    return driver.cuGraphKernelNodeGetAttribute(node, id, value) == DRIVER_SUCCESS;
}

static bool read_kernel(cu_node node, struct node_facts *facts)
{
    struct cu_attribute_value cluster;
    struct cu_attribute_value cooperative;
    if (driver.cuGraphKernelNodeGetParams(node, &facts->kernel) != DRIVER_SUCCESS ||
        !read_attribute(node, DRIVER_LAUNCH_CLUSTER, &cluster) ||
        !read_attribute(node, DRIVER_LAUNCH_COOPERATIVE, &cooperative)) {
        return false;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        facts->traits.cluster[axis] = cluster.words[axis] > 0 ? cluster.words[axis] : 1;
    }
    facts->traits.is_cooperative = cooperative.words[0] != 0;
    return facts->kernel.function != NULL;
}

/* All but its edge. */
static struct node_facts read_node(cu_node node)
{
    struct node_facts facts = {0};
    if (driver.cuGraphNodeGetType(node, &facts.type) != DRIVER_SUCCESS ||
        (facts.type == DRIVER_NODE_KERNEL && !read_kernel(node, &facts))) {
        facts.type = DRIVER_NODE_OTHER;
    }
    return facts;
}

static struct node_facts read_node_and_edge(const struct capture *capture, size_t index)
{
    enum edge edge = capture_edge_into(capture, index);
    if (edge == EDGE_OTHER) {
        return (struct node_facts){.type = DRIVER_NODE_OTHER};
    }
    struct node_facts facts = read_node(capture->nodes[index]);
    facts.traits.may_start_early = edge == EDGE_PROGRAMMATIC;
    return facts;
}

tc_status graph_make(struct capture *capture, struct graph *graph)
{
    /* One more, since an allocation of nothing may give NULL. */
    struct node_facts *facts = calloc(capture->node_count + 1, sizeof *facts);
    if (!facts) {
        return fail_no_memory();
    }
    cu_executable executable = NULL;
    cu_result result = driver.cuGraphInstantiateWithFlags(&executable, capture->graph, 0);
    if (result != DRIVER_SUCCESS) {
        free(facts);
        return driver_check(result, "cuGraphInstantiateWithFlags");
    }
    for (size_t i = 0; i < capture->node_count; i++) {
        facts[i] = read_node_and_edge(capture, i);
    }
    *graph = (struct graph){*capture, executable, facts};
    *capture = (struct capture){0};
    return TC_OK;
}

void graph_free(struct graph *graph)
{
    if (graph->executable) {
        driver.cuGraphExecDestroy(graph->executable);
    }
    capture_free(&graph->original);
    free(graph->facts);
    *graph = (struct graph){0};
}

tc_status graph_launch(const struct graph *graph, tc_stream stream)
{
    return driver_check(driver.cuGraphLaunch(graph->executable, stream), "cuGraphLaunch");
}

bool graph_starts_early(const struct graph *graph, struct node_range range)
{
    return range.count > 0 && graph->facts[range.first].traits.may_start_early;
}

/* A kernel that may start early is also right if it does not. The reverse is a race. */
static bool traits_suit(const struct launch_traits *node, const struct launch_traits *wanted)
{
    return memcmp(node->cluster, wanted->cluster, sizeof node->cluster) == 0 &&
           node->is_cooperative == wanted->is_cooperative &&
           (!node->may_start_early || wanted->may_start_early);
}

/* 0 for none, and -1 if the driver would not say. */
static int built_in_cluster_width(cu_function function)
{
    int width = 0;
    cu_result result = driver.cuFuncGetAttribute(&width, DRIVER_FUNCTION_CLUSTER_WIDTH, function);
    return result == DRIVER_SUCCESS ? width : -1;
}

static bool function_suits(const struct node_facts *node, cu_function wanted)
{
    cu_function present = node->kernel.function;
    return wanted == present ||
           (built_in_cluster_width(present) == 0 && built_in_cluster_width(wanted) == 0);
}

/*
 * A launch checks that a grid is made of whole clusters, and that a cooperative one is resident all
 * at once. A patch is not promised to, and the price could be a GPU that hangs.
 */
static bool grid_suits(const struct node_facts *node, const struct cu_kernel_node *wanted)
{
    const struct cu_kernel_node *present = &node->kernel;
    if (node->traits.is_cooperative) {
        return wanted->function == present->function &&
               wanted->shared_bytes == present->shared_bytes &&
               memcmp(wanted->grid, present->grid, sizeof present->grid) == 0 &&
               memcmp(wanted->block, present->block, sizeof present->block) == 0;
    }
    const unsigned *cluster = node->traits.cluster;
    return wanted->grid[0] % cluster[0] == 0 && wanted->grid[1] % cluster[1] == 0 &&
           wanted->grid[2] % cluster[2] == 0;
}

static bool patch_kernel(struct graph *graph, size_t index, const struct node_facts *wanted)
{
    struct node_facts *node = &graph->facts[index];
    if (node->type != DRIVER_NODE_KERNEL || wanted->type != DRIVER_NODE_KERNEL ||
        !traits_suit(&node->traits, &wanted->traits) || !grid_suits(node, &wanted->kernel) ||
        !function_suits(node, wanted->kernel.function)) {
        return false;
    }
    node->kernel = wanted->kernel;
    return driver.cuGraphExecKernelNodeSetParams(graph->executable, graph->original.nodes[index],
                                                 &wanted->kernel) == DRIVER_SUCCESS;
}

/* A node shows a cluster that is built into its function, though the launch names none. */
static bool keeps_built_in_cluster(const struct node_facts *node, cu_function function)
{
    const unsigned *cluster = node->traits.cluster;
    return cluster[0] * cluster[1] * cluster[2] > 1 && function == node->kernel.function &&
           built_in_cluster_width(function) > 0;
}

bool graph_patch(struct graph *graph, size_t index, const struct gpu_launch *launch)
{
    const int64_t *extents = launch->extents;
    bool has_cluster = extents[EXTENT_CLUSTER] != 0;
    struct node_facts wanted = {
        .type = DRIVER_NODE_KERNEL,
        .kernel.function = launch->function,
        .kernel.shared_bytes = (unsigned)extents[EXTENT_SHARED],
        .kernel.params = launch->params,
        .traits.is_cooperative = launch->is_cooperative,
        .traits.may_start_early = launch->is_programmatic,
    };
    for (size_t axis = 0; axis < 3; axis++) {
        wanted.kernel.grid[axis] = (unsigned)extents[EXTENT_GRID + axis];
        wanted.kernel.block[axis] = (unsigned)extents[EXTENT_BLOCK + axis];
        wanted.traits.cluster[axis] = has_cluster ? (unsigned)extents[EXTENT_CLUSTER + axis] : 1;
    }
    const struct node_facts *node = &graph->facts[index];
    if (!has_cluster && keeps_built_in_cluster(node, launch->function)) {
        memcpy(wanted.traits.cluster, node->traits.cluster, sizeof node->traits.cluster);
    }
    return gpu_launch_is_in_range(launch) && patch_kernel(graph, index, &wanted);
}

static bool patch_memset(const struct graph *graph, size_t index,
                         const struct cu_memset_node *params)
{
    cu_context context = NULL;
    return graph->facts[index].type == DRIVER_NODE_MEMSET &&
           driver.cuCtxGetCurrent(&context) == DRIVER_SUCCESS &&
           driver.cuGraphExecMemsetNodeSetParams(graph->executable, graph->original.nodes[index],
                                                 params, context) == DRIVER_SUCCESS;
}

bool graph_patch_fill(struct graph *graph, size_t index, const struct gpu_fill *fill)
{
    const struct cu_memset_node params = {.address = fill->address,
                                          .value = fill->value,
                                          .element_size = 1,
                                          .width = fill->size,
                                          .height = 1};
    return patch_memset(graph, index, &params);
}

static bool patch_memset_like(const struct graph *graph, size_t index, cu_node model)
{
    struct cu_memset_node params;
    return driver.cuGraphMemsetNodeGetParams(model, &params) == DRIVER_SUCCESS &&
           patch_memset(graph, index, &params);
}

bool graph_patch_like(struct graph *graph, struct node_range range, const struct capture *models,
                      struct node_range model)
{
    bool is_patched = model.is_known && model.count == range.count;
    for (size_t i = 0; is_patched && i < range.count; i++) {
        struct node_facts wanted = read_node_and_edge(models, model.first + i);
        is_patched = wanted.type == DRIVER_NODE_MEMSET
                         ? patch_memset_like(graph, range.first + i, models->nodes[model.first + i])
                         : patch_kernel(graph, range.first + i, &wanted);
    }
    return is_patched;
}

/* The driver compares the nodes and their order, but is not said to compare the kinds of edge. */
bool graph_patch_all(struct graph *graph, const struct capture *models)
{
    if (models->node_count != graph->original.node_count) {
        return false;
    }
    for (size_t i = 0; i < models->node_count; i++) {
        const struct node_facts *node = &graph->facts[i];
        if (node->type == DRIVER_NODE_OTHER ||
            (node->traits.may_start_early && capture_edge_into(models, i) != EDGE_PROGRAMMATIC)) {
            return false;
        }
    }
    struct cu_update_outcome outcome;
    return driver.cuGraphExecUpdate(graph->executable, models->graph, &outcome) == DRIVER_SUCCESS;
}

void graph_list_nodes(struct graph *graph, const struct capture *models)
{
    for (size_t i = 0; i < models->node_count; i++) {
        struct node_facts *node = &graph->facts[i];
        struct node_facts now = read_node(models->nodes[i]);
        now.traits.may_start_early = node->traits.may_start_early;
        /* There is no telling whether a patch would keep new traits or restore the original's. */
        if (!traits_suit(&node->traits, &now.traits)) {
            now.type = DRIVER_NODE_OTHER;
        }
        *node = now;
    }
}
