/*
 * A stand-in for libcuda.so.1. Any program finds it through LD_LIBRARY_PATH; a test that links it
 * can also script it and ask what it was called for. Device memory is host memory, and work on a
 * stream is done at once. Until told otherwise it has two sm_90 devices called "Fake GPU".
 */
#ifndef TEST_FAKE_DRIVER_H
#define TEST_FAKE_DRIVER_H

#include <stdbool.h>

#include "device/driver.h"

#define FAKE_API __attribute__((visibility("default")))

enum {
    FAKE_MAX_DEVICES = 8,
    FAKE_NAME_SIZE = 256,
    FAKE_MAX_PARAMS = 8, /* of a kernel in a graph */
    FAKE_MAX_SHARED = 227 * 1024,
    FAKE_STATIC_SHARED = 1024, /* of every kernel */
    FAKE_ERROR_INVALID_VALUE = 1,
    FAKE_ERROR_NOT_INITIALIZED = 3,
    FAKE_ERROR_NO_DEVICE = 100,
    FAKE_ERROR_INVALID_DEVICE = 101,
    FAKE_ERROR_INVALID_CONTEXT = 201,
    FAKE_ERROR_INVALID_HANDLE = 400,
    FAKE_ERROR_LOSSY_QUERY = 402,
    FAKE_ERROR_CAPTURE_UNSUPPORTED = 900,
    FAKE_ERROR_CAPTURE_INVALIDATED = 901
};

/* ---- Scripting. The library describes a device only once, so set devices before using it. ---- */

FAKE_API void fake_set_device_count(int count);
FAKE_API void fake_set_device(int ordinal, int arch, const char *model);

/* Makes every call of `function` fail with `result`, until that is DRIVER_SUCCESS again. */
FAKE_API void fake_fail(const char *function, cu_result result);

/* Asks `interceptor` before each call of any thread, which fails unless it says DRIVER_SUCCESS. */
typedef cu_result (*fake_interceptor)(const char *function);
FAKE_API void fake_intercept(fake_interceptor interceptor);

/* What the real driver reads from a kernel's code. Only those that are captured need it. */
struct fake_kernel {
    const char *name;
    size_t param_sizes[FAKE_MAX_PARAMS];
    int built_in_cluster; /* its width, or 0 */
};
FAKE_API void fake_declare_kernel(struct fake_kernel kernel);

/* Makes cuGraphGetNodes list the node at `position` before the one ahead of it; 0 for none. */
FAKE_API void fake_swap_listed_nodes(size_t position);

/* Makes cuGetProcAddress deny `function`, as an old driver would; NULL for none. */
FAKE_API void fake_hide(const char *function);

/* ---- What a program would do with CUDA itself. None of this is recorded. ---- */

FAKE_API cu_context fake_primary_context(int device);
FAKE_API cu_context fake_other_context(int device);
FAKE_API cu_context fake_green_context(int device);
FAKE_API tc_stream fake_stream(cu_context context);
FAKE_API tc_stream fake_destroyed_stream(void);

/* Makes `context` the only one on this thread's stack; NULL empties the stack. */
FAKE_API void fake_set_context(cu_context context);
FAKE_API cu_context fake_current_context(void);
FAKE_API int fake_context_depth(void);

/* ---- The record ---- */

/* How often `function` has been called; with NULL, any function. */
FAKE_API long fake_calls(const char *function);

/* Streams, graphs, executables and nodes that have been made and not destroyed. */
FAKE_API long fake_live_objects(void);

struct fake_memset {
    cu_address address;
    size_t size;
    tc_stream stream;
    cu_context context;
};

/* This thread's latest. */
FAKE_API struct fake_memset fake_last_memset(void);

struct fake_launch {
    const char *name;
    cu_context context;
    tc_stream stream;
    unsigned grid[3];
    unsigned block[3];
    unsigned cluster[3]; /* zeros for none */
    unsigned shared_bytes;
    bool is_cooperative;
    bool is_programmatic; /* in a graph, whether its edge is */
    void **params;
};

/* Shows this thread's launches to `watcher` as they happen; NULL for nobody. */
typedef void (*fake_launch_watcher)(const struct fake_launch *launch, void *context);
FAKE_API void fake_watch_launches(fake_launch_watcher watcher, void *context);

/* What the bytes of a tensor map hold. The innermost axis comes first. */
struct fake_tensor_map {
    void *address;
    uint64_t flags;      /* every one is set */
    uint64_t strides[4]; /* from the second axis on */
    uint32_t shape[5];
    uint32_t box[5];
    uint32_t channels;
    uint32_t pixels;
    int16_t lower_corner[3];
    int16_t upper_corner[3];
    uint8_t steps[5];
    uint8_t rank;
    uint8_t element_type;
    uint8_t interleave;
    uint8_t swizzle;
    uint8_t l2_promotion;
    uint8_t out_of_bounds_fill;
    uint8_t unused[9];
};

#endif
