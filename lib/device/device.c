#include "device/device.h"

#include "device/capture.h"
#include "device/module.h"

static tc_status get_attribute(const struct device *device, int attribute, int *value)
{
    return driver_check(driver.cuDeviceGetAttribute(value, attribute, device->handle),
                        "cuDeviceGetAttribute");
}

static tc_status check_exists(int ordinal)
{
    int count = 0;
    tc_status status = driver_check(driver.cuDeviceGetCount(&count), "cuDeviceGetCount");
    if (status != TC_OK || ordinal < count) {
        return status;
    }
    return fail(count == 0 ? TC_ERROR_NO_DRIVER : TC_ERROR_ARGUMENT,
                "there is no device %d: the driver sees %d; check CUDA_VISIBLE_DEVICES", ordinal,
                count);
}

static tc_status describe(struct device *device)
{
    int ordinal = device->ordinal;
    int major = 0;
    int minor = 0;
    tc_status status = check_exists(ordinal);
    if (status == TC_OK) {
        status = driver_check(driver.cuDeviceGet(&device->handle, ordinal), "cuDeviceGet");
    }
    if (status == TC_OK) {
        cu_result result =
            driver.cuDeviceGetName(device->model, DEVICE_MODEL_SIZE - 1, device->handle);
        status = driver_check(result, "cuDeviceGetName");
    }
    if (status == TC_OK) {
        status = get_attribute(device, DRIVER_ATTRIBUTE_CAPABILITY_MAJOR, &major);
    }
    if (status == TC_OK) {
        status = get_attribute(device, DRIVER_ATTRIBUTE_CAPABILITY_MINOR, &minor);
    }
    if (status == TC_OK) {
        status = get_attribute(device, DRIVER_ATTRIBUTE_MAX_SHARED, &device->max_shared_memory);
    }
    if (status == TC_OK) {
        status =
            driver_check(driver.cuDriverGetVersion(&device->driver_version), "cuDriverGetVersion");
    }
    device->arch = major * 10 + minor;
    return status;
}

static tc_status retain_context(struct device *device)
{
    if (atomic_load(&device->context)) {
        return TC_OK;
    }
    /* Racing threads get the same context, and one reference too many harms nothing. */
    cu_context context = NULL;
    TRY(driver_check(driver.cuDevicePrimaryCtxRetain(&context, device->handle),
                     "cuDevicePrimaryCtxRetain"));
    atomic_store(&device->context, context);
    return TC_OK;
}

static tc_status current_device(int *ordinal)
{
    cu_context context = NULL;
    *ordinal = -1;
    TRY(driver_check(driver.cuCtxGetCurrent(&context), "cuCtxGetCurrent"));
    if (context) {
        /* A device's handle is its ordinal; CUDA's own runtime relies on that. */
        TRY(driver_check(driver.cuCtxGetDevice(ordinal), "cuCtxGetDevice"));
    }
    return TC_OK;
}

tc_status device_begin_scope(const struct device *device, struct context_scope *scope)
{
    scope->capture_mode = DRIVER_CAPTURE_MODE_RELAXED;
    tc_status status = device_enter(device, &scope->switched);
    if (status == TC_OK) {
        status = driver_check(driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode),
                              "cuThreadExchangeStreamCaptureMode");
    }
    scope->is_relaxed = status == TC_OK;
    return status;
}

void device_end_scope(struct context_scope *scope)
{
    if (scope->is_relaxed) {
        driver.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    }
    device_leave(scope->switched);
}

static bool blames_stream(cu_result result)
{
    return result == DRIVER_ERROR_INVALID_VALUE || result == DRIVER_ERROR_INVALID_CONTEXT ||
           result == DRIVER_ERROR_INVALID_HANDLE || result == DRIVER_ERROR_CONTEXT_IS_DESTROYED ||
           result == DRIVER_ERROR_NOT_SUPPORTED;
}

/* A default stream counts as that of the current context. */
static tc_status is_green(tc_stream stream, bool *answer)
{
    cu_green_context green = NULL;
    cu_result result =
        driver.cuStreamGetGreenCtx ? driver.cuStreamGetGreenCtx(stream, &green) : DRIVER_SUCCESS;
    *answer = green != NULL;
    return driver_check(result, "cuStreamGetGreenCtx");
}

/* A green context has default streams of its own, so work for those must stay within it. */
tc_status device_switch_for(const struct device *device, tc_stream stream, cu_context current,
                            bool *switched)
{
    bool stays = false;
    if (current && (uintptr_t)stream <= DRIVER_STREAM_PER_THREAD) {
        cu_device own = -1;
        TRY(driver_check(driver.cuCtxGetDevice(&own), "cuCtxGetDevice"));
        TRY(own == device->handle ? is_green(stream, &stays) : TC_OK);
    }
    if (!stays) {
        TRY(driver_check(driver.cuCtxPushCurrent(atomic_load(&device->context)),
                         "cuCtxPushCurrent"));
        *switched = true;
    }
    return TC_OK;
}

tc_status device_check_other_stream(const struct device *device, tc_stream stream, cu_result result,
                                    cu_context owner)
{
    tc_status status = driver_check(result, "cuStreamGetCtx");
    if (status != TC_OK) {
        return blames_stream(result) ? fail_within(TC_ERROR_ARGUMENT, "the stream is not usable")
                                     : status;
    }
    cu_device other = device->handle;
    TRY(driver_check(driver.cuCtxPushCurrent(owner), "cuCtxPushCurrent"));
    status = driver_check(driver.cuCtxGetDevice(&other), "cuCtxGetDevice");
    driver.cuCtxPopCurrent(&owner);
    TRY(status);
    if (other != device->handle) {
        return device_refuse_stream(device, other);
    }
    bool is_share_of_primary = false;
    TRY(is_green(stream, &is_share_of_primary));
    if (is_share_of_primary) {
        return TC_OK;
    }
    return fail(TC_ERROR_ARGUMENT,
                "the stream belongs to another context of device %d; create it in the primary "
                "context, which the CUDA runtime uses, or in a green one",
                device->ordinal);
}

static tc_status begin_stream_scope(const struct device *device, tc_stream stream,
                                    struct context_scope *scope)
{
    return device_enter_for(device, stream, &scope->switched);
}

static struct gpu_queue queue_of(tc_stream stream)
{
    return (struct gpu_queue){.stream = stream};
}

const struct gpu_runtime cuda_runtime = {
    .vendor = VENDOR_NVIDIA,
    .device_type = TC_DEVICE_CUDA,
    .has_graphs = true,
    .open = driver_open,
    .describe = describe,
    .open_device = retain_context,
    .current_device = current_device,
    .begin_scope = device_begin_scope,
    .begin_stream_scope = begin_stream_scope,
    .end_scope = device_end_scope,
    .load_module = module_load,
    .find_function = module_cuda_function,
    .is_capturing = stream_is_capturing,
    .fill = gpu_fill,
    .queue_of = queue_of,
};
