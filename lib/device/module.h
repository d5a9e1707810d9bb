/* Device code that we load and launch ourselves. The device's context must be current. */
#ifndef TC_DEVICE_MODULE_H
#define TC_DEVICE_MODULE_H

#include "device/device.h"

/* `image` is a cubin, a fat binary, or PTX with a terminator. */
tc_status module_load(const void *image, cu_module *module);

struct function_needs {
    bool dynamic_shared_memory;
    int64_t least_shared_bytes; /* what every launch is known to ask for */
    bool clusters;
};

/* Raises the function's limits as far as the device allows, so that no launch has to. */
tc_status module_function(const struct device *device, cu_module module, const char *name,
                          struct function_needs needs, cu_function *function);

/* The numbers that a launch is configured with. */
enum extent {
    EXTENT_GRID,
    EXTENT_BLOCK = EXTENT_GRID + 3,
    EXTENT_CLUSTER = EXTENT_BLOCK + 3, /* with an x of 0 for none */
    EXTENT_SHARED = EXTENT_CLUSTER + 3,
    EXTENT_COUNT
};

struct gpu_launch {
    const char *name;
    cu_function function;
    int64_t extents[EXTENT_COUNT];
    bool is_cooperative;
    bool is_programmatic;
    void **params; /* where each argument's bytes are */
};

static inline bool gpu_launch_is_empty(const struct gpu_launch *launch)
{
    const int64_t *grid = &launch->extents[EXTENT_GRID];
    return grid[0] == 0 || grid[1] == 0 || grid[2] == 0;
}

static inline bool gpu_launch_is_in_range(const struct gpu_launch *launch)
{
    uint64_t every_bit = 0;
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        every_bit |= (uint64_t)launch->extents[i];
    }
    return every_bit <= INT32_MAX;
}

/* An extent out of range is TC_ERROR_ARGUMENT, and the driver's refusal TC_ERROR_KERNEL. */
tc_status gpu_launch(const struct gpu_launch *launch, tc_stream stream);

struct gpu_fill {
    cu_address address;
    size_t size;
    unsigned char value;
};

tc_status gpu_fill(const struct gpu_fill *fill, tc_stream stream);

/* Where work goes: to a stream or, to patch a graph with it, to the two functions. */
struct gpu_queue {
    tc_stream stream;
    tc_status (*divert)(const struct gpu_launch *launch, void *context);
    tc_status (*divert_fill)(const struct gpu_fill *fill, void *context);
    void *context;
};

static inline tc_status gpu_enqueue(const struct gpu_launch *launch, const struct gpu_queue *queue)
{
    return queue->divert ? queue->divert(launch, queue->context)
                         : gpu_launch(launch, queue->stream);
}

static inline tc_status gpu_enqueue_fill(const struct gpu_fill *fill, const struct gpu_queue *queue)
{
    return queue->divert ? queue->divert_fill(fill, queue->context) : gpu_fill(fill, queue->stream);
}

#endif
