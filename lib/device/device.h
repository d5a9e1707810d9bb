/* The GPUs of this process and their primary contexts. */
#ifndef TC_DEVICE_DEVICE_H
#define TC_DEVICE_DEVICE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "device/driver.h"

enum { MAX_DEVICES = 64, DEVICE_MODEL_SIZE = 256 };

struct device {
    int ordinal;
    int arch;              /* 90 for compute capability 9.0 */
    int max_shared_memory; /* bytes for one block */
    int driver_version;    /* 13000 for CUDA 13.0 */
    char model[DEVICE_MODEL_SIZE];
    cu_device handle;
    _Atomic(cu_context) context; /* the primary one, once opened; never released */
};

/* Describes a GPU without creating a context on it. The result lasts as long as the process. */
tc_status device_find(int ordinal, const struct device **device);

/* The same, with its primary context retained. */
tc_status device_open(int ordinal, const struct device **device);

/* The device of this thread's context, or -1 if it has none. */
tc_status device_current(int *ordinal);

/* Makes an open device's context current. Pass `switched` to device_leave afterwards. */
static inline tc_status device_enter(const struct device *device, bool *switched)
{
    cu_context wanted = atomic_load_explicit(&device->context, memory_order_relaxed);
    cu_context current = NULL;
    *switched = false;
    tc_status status = driver_check(driver.cuCtxGetCurrent(&current), "cuCtxGetCurrent");
    if (status == TC_OK && current != wanted) {
        status = driver_check(driver.cuCtxPushCurrent(wanted), "cuCtxPushCurrent");
        *switched = status == TC_OK;
    }
    return status;
}

static inline void device_leave(bool switched)
{
    if (switched) {
        cu_context popped;
        driver.cuCtxPopCurrent(&popped);
    }
}

/*
 * A stay on a device for work that may allocate or free, which in the default capture mode would
 * spoil a capture that this or another thread has under way.
 */
struct context_scope {
    bool switched;
    bool is_relaxed;
    int capture_mode; /* to go back to */
};

/* Enters an open device in relaxed mode. End the scope whatever the result. */
tc_status device_begin_scope(const struct device *device, struct context_scope *scope);
void device_end_scope(struct context_scope *scope);

/* The two uncommon cases of device_enter_for. `result` and `owner` are what cuStreamGetCtx gave. */
__attribute__((cold)) tc_status device_switch_for(const struct device *device, tc_stream stream,
                                                  cu_context current, bool *switched);
__attribute__((cold)) tc_status device_check_other_stream(const struct device *device,
                                                          tc_stream stream, cu_result result,
                                                          cu_context owner);

/*
 * Like device_enter, to put work on `stream`. That must belong to the device's primary context, or
 * to a green context, which is a share of it.
 */
static inline tc_status device_enter_for(const struct device *device, tc_stream stream,
                                         bool *switched)
{
    cu_context primary = atomic_load_explicit(&device->context, memory_order_relaxed);
    cu_context context = NULL;
    *switched = false;
    TRY(driver_check(driver.cuCtxGetCurrent(&context), "cuCtxGetCurrent"));
    if (context != primary) {
        TRY(device_switch_for(device, stream, context, switched));
    }
    if ((uintptr_t)stream <= DRIVER_STREAM_PER_THREAD) {
        return TC_OK;
    }
    cu_result result = driver.cuStreamGetCtx(stream, &context);
    return result == DRIVER_SUCCESS && context == primary
               ? TC_OK
               : device_check_other_stream(device, stream, result, context);
}

#endif
