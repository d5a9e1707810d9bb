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

static struct node_facts read_facts(const struct capture *capture, size_t index)
{
    cu_node node = capture->nodes[index];
    enum edge edge = capture_edge_into(capture, index);
    struct node_facts facts = {.traits.may_start_early = edge == EDGE_PROGRAMMATIC};
    if (edge == EDGE_OTHER || driver.cuGraphNodeGetType(node, &facts.type) != DRIVER_SUCCESS ||
        (facts.type == DRIVER_NODE_KERNEL && !read_kernel(node, &facts))) {
        facts.type = DRIVER_NODE_OTHER;
    }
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
        facts[i] = read_facts(capture, i);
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

bool graph_starts_early(const struct graph *graph, struct stretch stretch)
{
    return stretch.count > 0 && graph->facts[stretch.first].traits.may_start_early;
}

/* A kernel that may start early is also right if it does not. The reverse is a race. */
static bool traits_suit(const struct launch_traits *node, const struct launch_traits *wanted)
{
    return memcmp(node->cluster, wanted->cluster, sizeof node->cluster) == 0 &&
           node->is_cooperative == wanted->is_cooperative &&
           (!node->may_start_early || wanted->may_start_early);
}

static bool may_have_built_in_cluster(cu_function function)
{
    int width = 0;
    cu_result result = driver.cuFuncGetAttribute(&width, DRIVER_FUNCTION_CLUSTER_WIDTH, function);
    return result != DRIVER_SUCCESS || width != 0;
}

static bool function_suits(const struct node_facts *node, cu_function wanted)
{
    cu_function present = node->kernel.function;
    return wanted == present ||
           (!may_have_built_in_cluster(present) && !may_have_built_in_cluster(wanted));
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
    if (node->type != DRIVER_NODE_KERNEL || !traits_suit(&node->traits, &wanted->traits) ||
        !grid_suits(node, &wanted->kernel) || !function_suits(node, wanted->kernel.function)) {
        return false;
    }
    node->kernel = wanted->kernel;
    return driver.cuGraphExecKernelNodeSetParams(graph->executable, graph->original.nodes[index],
                                                 &wanted->kernel) == DRIVER_SUCCESS;
}

bool graph_patch(struct graph *graph, size_t index, const struct gpu_launch *launch)
{
    const int64_t *extents = launch->extents;
    bool has_cluster = extents[EXTENT_CLUSTER] != 0;
    struct node_facts wanted = {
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
    return gpu_launch_is_in_range(launch) && patch_kernel(graph, index, &wanted);
}

static bool patch_memset(const struct graph *graph, size_t index, cu_node model)
{
    struct cu_memset_node params;
    cu_context context = NULL;
    return graph->facts[index].type == DRIVER_NODE_MEMSET &&
           driver.cuGraphMemsetNodeGetParams(model, &params) == DRIVER_SUCCESS &&
           driver.cuCtxGetCurrent(&context) == DRIVER_SUCCESS &&
           driver.cuGraphExecMemsetNodeSetParams(graph->executable, graph->original.nodes[index],
                                                 &params, context) == DRIVER_SUCCESS;
}

static bool patch_node_like(struct graph *graph, size_t index, const struct capture *models,
                            size_t model)
{
    struct node_facts wanted = read_facts(models, model);
    if (wanted.type == DRIVER_NODE_MEMSET) {
        return patch_memset(graph, index, models->nodes[model]);
    }
    return wanted.type == DRIVER_NODE_KERNEL && patch_kernel(graph, index, &wanted);
}

bool graph_patch_like(struct graph *graph, struct stretch stretch, const struct capture *models,
                      struct stretch model)
{
    bool is_patched = model.count == stretch.count && capture_has_in_order(models, model);
    for (size_t i = 0; is_patched && i < stretch.count; i++) {
        is_patched = patch_node_like(graph, stretch.first + i, models, model.first + i);
    }
    return is_patched;
}
