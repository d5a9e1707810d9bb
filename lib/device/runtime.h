/*
 * The GPUs of this process, and a table of functions for each vendor's runtime.
 *
 * Looking up and loading go through the table. A launch with CUDA does not: it calls the same
 * functions by name, so that they are inlined. Graphs and tensor maps exist only for CUDA.
 */
#ifndef TC_DEVICE_RUNTIME_H
#define TC_DEVICE_RUNTIME_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/arch.h"
#include "base/error.h"
#include "device/driver.h"
#include "device/work.h"

enum { MAX_DEVICES = 64, DEVICE_MODEL_SIZE = 256 };

struct device {
    const struct gpu_runtime *runtime;
    int ordinal;           /* among the GPUs of its runtime */
    int arch;              /* see base/arch.h */
    int max_shared_memory; /* bytes for one block */
    char model[DEVICE_MODEL_SIZE];

    /* Only for CUDA. */
    int driver_version; /* 13000 for CUDA 13.0 */
    cu_device handle;
    _Atomic(cu_context) context; /* the primary one, once opened; never released */
};

/* What a thread has to undo after working on a device. It starts zeroed. */
struct context_scope {
    bool switched;
    int previous_device; /* only for HIP, which has no stack of contexts */
    bool is_relaxed;
    int capture_mode; /* to go back to */
};

enum vendor { VENDOR_NVIDIA, VENDOR_AMD, VENDOR_COUNT };

struct gpu_runtime {
    enum vendor vendor;
    int32_t device_type; /* of tensors in its GPUs' memory */
    bool has_graphs;

    /* Loads and initialises it on first use. Fails with TC_ERROR_NO_DRIVER. */
    tc_status (*open)(void);

    /* The rest need it open. This one fills in a device whose ordinal is set. */
    tc_status (*describe)(struct device *device);

    /* Makes ready what a scope needs. NULL if that is nothing. */
    tc_status (*open_device)(struct device *device);

    /* The device that this thread works on, or -1 if it has none. */
    tc_status (*current_device)(int *ordinal);

    /*
     * Each makes an open device current, and is followed by end_scope whatever the result. The
     * first is for work that may allocate or free, which in the default capture mode would spoil a
     * capture that any thread has under way. The second checks that the stream is the device's.
     */
    tc_status (*begin_scope)(const struct device *device, struct context_scope *scope);
    tc_status (*begin_stream_scope)(const struct device *device, tc_stream stream,
                                    struct context_scope *scope);
    void (*end_scope)(struct context_scope *scope);

    /* The rest need a scope. */
    tc_status (*load_module)(const void *image, cu_module *module);
    tc_status (*find_function)(const struct device *device, cu_module module, const char *name,
                               struct function_needs needs, cu_function *function);
    tc_status (*is_capturing)(tc_stream stream, bool *is_capturing);
    tc_status (*fill)(const struct gpu_fill *fill, tc_stream stream);
    struct gpu_queue (*queue_of)(tc_stream stream);
};

extern const struct gpu_runtime cuda_runtime;
extern const struct gpu_runtime hip_runtime;
extern const struct gpu_runtime *const gpu_runtimes[VENDOR_COUNT];

/* For TC_DEVICE_CUDA or TC_DEVICE_ROCM. */
static inline const struct gpu_runtime *runtime_for(int32_t device_type)
{
    return device_type == TC_DEVICE_ROCM ? &hip_runtime : &cuda_runtime;
}

/* Describes a GPU without creating a context on it. The result lasts as long as the process. */
tc_status runtime_find_device(const struct gpu_runtime *runtime, int ordinal,
                              const struct device **device);

/* The same, but ready for a scope. */
tc_status runtime_open_device(const struct gpu_runtime *runtime, int ordinal,
                              const struct device **device);

/* The refusals that the runtimes share. */
tc_status device_check_shared_memory(const struct device *device, int64_t needed, int allowed);
tc_status device_refuse_stream(const struct device *device, int owner);

#endif
