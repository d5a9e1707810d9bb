/* AMD's GPUs, through HIP. A thread has a current device there, and no context. */
#include <string.h>

#include "device/hip_api.h"
#include "device/runtime.h"

static tc_status check_exists(int ordinal)
{
    int count = 0;
    TRY(hip_check(hip.hipGetDeviceCount(&count), "hipGetDeviceCount"));
    if (ordinal >= count) {
        return fail(count == 0 ? TC_ERROR_NO_DRIVER : TC_ERROR_ARGUMENT,
                    "there is no device %d: the HIP runtime sees %d; check HIP_VISIBLE_DEVICES",
                    ordinal, count);
    }
    return TC_OK;
}

static tc_status describe(struct device *device)
{
    struct hip_properties properties = {0};
    TRY(check_exists(device->ordinal));
    TRY(hip_check(hip.hipGetDevicePropertiesR0600(&properties, device->ordinal),
                  "hipGetDeviceProperties"));
    size_t length = strnlen(properties.arch_name, sizeof properties.arch_name);
    device->arch = arch_from_amd_name(properties.arch_name, length);
    if (device->arch == 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "device %d has the architecture '%.*s', which we do not know; upgrade "
                    "libtilecache",
                    device->ordinal, (int)length, properties.arch_name);
    }
    memcpy(device->model, properties.name, DEVICE_MODEL_SIZE - 1);
    device->max_shared_memory = (int)properties.shared_bytes;
    return TC_OK;
}

static tc_status current_device(int *ordinal)
{
    return hip_check(hip.hipGetDevice(ordinal), "hipGetDevice");
}

static tc_status enter(const struct device *device, struct context_scope *scope)
{
    TRY(current_device(&scope->previous_device));
    if (scope->previous_device != device->ordinal) {
        TRY(hip_check(hip.hipSetDevice(device->ordinal), "hipSetDevice"));
        scope->switched = true;
    }
    return TC_OK;
}

static tc_status begin_scope(const struct device *device, struct context_scope *scope)
{
    TRY(enter(device, scope));
    scope->capture_mode = ROCM_CAPTURE_MODE_RELAXED;
    TRY(hip_check(hip.hipThreadExchangeStreamCaptureMode(&scope->capture_mode),
                  "hipThreadExchangeStreamCaptureMode"));
    scope->is_relaxed = true;
    return TC_OK;
}

static tc_status begin_stream_scope(const struct device *device, tc_stream stream,
                                    struct context_scope *scope)
{
    TRY(enter(device, scope));
    if ((uintptr_t)stream <= ROCM_STREAM_PER_THREAD) {
        return TC_OK;
    }
    int owner = device->ordinal;
    hip_result result = hip.hipStreamGetDevice(stream, &owner);
    tc_status status = hip_check(result, "hipStreamGetDevice");
    if (result == ROCM_ERROR_INVALID_VALUE || result == ROCM_ERROR_INVALID_HANDLE ||
        result == ROCM_ERROR_CONTEXT_IS_DESTROYED) {
        return fail_within(TC_ERROR_ARGUMENT, "the stream is not usable");
    }
    TRY(status);
    return owner == device->ordinal ? TC_OK : device_refuse_stream(device, owner);
}

/* A failure that we left with HIP, or that an init() did, would be blamed on the next launch. */
static void end_scope(struct context_scope *scope)
{
    if (scope->is_relaxed) {
        hip.hipThreadExchangeStreamCaptureMode(&scope->capture_mode);
        hip.hipGetLastError();
    }
    if (scope->switched && hip.hipSetDevice(scope->previous_device) != ROCM_SUCCESS) {
        hip.hipGetLastError();
    }
}

/* `image` is a code object, or an offload bundle of them. */
static tc_status load_module(const void *image, cu_module *module)
{
    hip_result result = hip.hipModuleLoadData(module, image);
    tc_status status = hip_check(result, "hipModuleLoadData");
    if (result == ROCM_ERROR_INVALID_IMAGE || result == ROCM_ERROR_NO_BINARY_FOR_GPU) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s; compile the kernel with this release of ROCm, for the GPU's own settings "
                    "of xnack and sramecc",
                    tc_last_error());
    }
    return status;
}

/* A kernel may use all of the shared memory without asking first. */
static tc_status find_function(const struct device *device, cu_module module, const char *name,
                               struct function_needs needs, cu_function *function)
{
    if (needs.clusters) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "we launch clusters only on NVIDIA's GPUs; compile it without them");
    }
    int fixed = 0;
    TRY(hip_check(hip.hipModuleGetFunction(function, module, name), "hipModuleGetFunction"));
    TRY(hip_check(hip.hipFuncGetAttribute(&fixed, ROCM_FUNCTION_STATIC_SHARED, *function),
                  "hipFuncGetAttribute"));
    return device_check_shared_memory(device, needs.least_shared_bytes,
                                      device->max_shared_memory - fixed);
}

static tc_status is_capturing(tc_stream stream, bool *answer)
{
    int state = ROCM_CAPTURE_NONE;
    tc_status status = hip_check(hip.hipStreamIsCapturing(stream, &state), "hipStreamIsCapturing");
    *answer = state != ROCM_CAPTURE_NONE;
    return status;
}

static tc_status fill(const struct gpu_fill *work, tc_stream stream)
{
    void *address = (void *)(uintptr_t)work->address;
    return hip_check(hip.hipMemsetD8Async(address, work->value, work->size, stream),
                     "hipMemsetD8Async");
}

/* The GPU counts the threads along each axis in 32 bits. */
static bool has_countable_threads(const struct gpu_launch *launch)
{
    const int64_t *extents = launch->extents;
    bool fits = true;
    for (size_t axis = 0; axis < 3; axis++) {
        fits &= extents[EXTENT_GRID + axis] * extents[EXTENT_BLOCK + axis] <= UINT32_MAX;
    }
    return fits;
}

/* HIP has no early start, so a programmatic launch waits for the one before, as it may anywhere. */
static tc_status enqueue_launch(const struct gpu_launch *launch, void *stream)
{
    if (!gpu_launch_is_in_range(launch) || !has_countable_threads(launch)) {
        return gpu_launch_refuse(launch);
    }
    unsigned extents[EXTENT_COUNT];
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        extents[i] = (unsigned)launch->extents[i];
    }
    const unsigned *grid = &extents[EXTENT_GRID];
    const unsigned *block = &extents[EXTENT_BLOCK];
    tc_status status;
    if (launch->is_cooperative) {
        status = hip_check(hip.hipModuleLaunchCooperativeKernel(
                               launch->function, grid[0], grid[1], grid[2], block[0], block[1],
                               block[2], extents[EXTENT_SHARED], stream, launch->params),
                           "hipModuleLaunchCooperativeKernel");
    } else {
        status = hip_check(hip.hipModuleLaunchKernel(
                               launch->function, grid[0], grid[1], grid[2], block[0], block[1],
                               block[2], extents[EXTENT_SHARED], stream, launch->params, NULL),
                           "hipModuleLaunchKernel");
    }
    return status == TC_OK ? TC_OK : gpu_launch_fail(launch, TC_ERROR_KERNEL);
}

static tc_status enqueue_fill(const struct gpu_fill *work, void *stream)
{
    return fill(work, stream);
}

static struct gpu_queue queue_of(tc_stream stream)
{
    return (struct gpu_queue){stream, enqueue_launch, enqueue_fill, stream};
}

const struct gpu_runtime hip_runtime = {
    .vendor = VENDOR_AMD,
    .device_type = TC_DEVICE_ROCM,
    .open = hip_open,
    .describe = describe,
    .current_device = current_device,
    .begin_scope = begin_scope,
    .begin_stream_scope = begin_stream_scope,
    .end_scope = end_scope,
    .load_module = load_module,
    .find_function = find_function,
    .is_capturing = is_capturing,
    .fill = fill,
    .queue_of = queue_of,
};
