/* NVIDIA's GPUs and their primary contexts, for code that serves only CUDA. */
#ifndef TC_DEVICE_DEVICE_H
#define TC_DEVICE_DEVICE_H

#include "device/runtime.h"

static inline tc_status device_find(int ordinal, const struct device **device)
{
    return runtime_find_device(&cuda_runtime, ordinal, device);
}

static inline tc_status device_open(int ordinal, const struct device **device)
{
    return runtime_open_device(&cuda_runtime, ordinal, device);
}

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
