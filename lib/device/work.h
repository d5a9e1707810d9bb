/* Launches and fills, as they are described to any runtime. */
#ifndef TC_DEVICE_WORK_H
#define TC_DEVICE_WORK_H

#include <stdbool.h>

#include "device/driver.h"

struct function_needs {
    bool dynamic_shared_memory;
    int64_t least_shared_bytes; /* what every launch is known to ask for */
    bool clusters;
};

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
#pragma GCC unroll 16
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        every_bit |= (uint64_t)launch->extents[i];
    }
    return every_bit <= INT32_MAX;
}

/* Puts the kernel and its extents before the last error. */
__attribute__((cold)) tc_status gpu_launch_fail(const struct gpu_launch *launch, tc_status status);

/* Refuses a launch that is not in range, with TC_ERROR_ARGUMENT. */
__attribute__((cold)) tc_status gpu_launch_refuse(const struct gpu_launch *launch);

struct gpu_fill {
    cu_address address;
    size_t size;
    unsigned char value;
};

/*
 * Where work goes: to a CUDA stream, unless it is diverted to the two functions. They patch a graph
 * with it, or give it to another runtime.
 */
struct gpu_queue {
    tc_stream stream;
    tc_status (*divert)(const struct gpu_launch *launch, void *context);
    tc_status (*divert_fill)(const struct gpu_fill *fill, void *context);
    void *context;
};

#endif
