/* Device code that we load and launch ourselves with CUDA. The device's context must be current. */
#ifndef TC_DEVICE_MODULE_H
#define TC_DEVICE_MODULE_H

#include "device/device.h"

/* `image` is a cubin, a fat binary, or PTX with a terminator. */
tc_status module_load(const void *image, cu_module *module);

/* The `find_function` of CUDA. It raises the function's limits, so that no launch has to. */
tc_status module_cuda_function(const struct device *device, cu_module module, const char *name,
                               struct function_needs needs, cu_function *function);

/* Finds a kernel by the device's runtime, whichever that is. */
tc_status module_function(const struct device *device, cu_module module, const char *name,
                          struct function_needs needs, cu_function *function);

/* An extent out of range is TC_ERROR_ARGUMENT, and the driver's refusal TC_ERROR_KERNEL. */
tc_status gpu_launch(const struct gpu_launch *launch, tc_stream stream);

tc_status gpu_fill(const struct gpu_fill *fill, tc_stream stream);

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
