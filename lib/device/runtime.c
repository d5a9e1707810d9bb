#include "device/runtime.h"

#include <inttypes.h>

#include "base/slow_lock.h"

const struct gpu_runtime *const gpu_runtimes[VENDOR_COUNT] = {
    [VENDOR_NVIDIA] = &cuda_runtime,
    [VENDOR_AMD] = &hip_runtime,
};

static struct known_device {
    atomic_bool is_described;
    struct device device;
} known_devices[VENDOR_COUNT][MAX_DEVICES];

static struct slow_lock lock = {.mutex = PTHREAD_MUTEX_INITIALIZER};

tc_status runtime_find_device(const struct gpu_runtime *runtime, int ordinal,
                              const struct device **device)
{
    if (ordinal < 0 || ordinal >= MAX_DEVICES) {
        return fail(TC_ERROR_ARGUMENT, "there is no device %d: pass an ordinal from 0 to %d",
                    ordinal, MAX_DEVICES - 1);
    }
    struct known_device *known = &known_devices[runtime->vendor][ordinal];
    *device = &known->device;
    if (atomic_load_explicit(&known->is_described, memory_order_acquire)) {
        return TC_OK;
    }
    tc_status status = runtime->open();
    slow_lock_take(&lock);
    if (status == TC_OK && !atomic_load(&known->is_described)) {
        known->device.runtime = runtime;
        known->device.ordinal = ordinal;
        status = runtime->describe(&known->device);
        atomic_store(&known->is_described, status == TC_OK);
    }
    slow_lock_release(&lock);
    return status;
}

tc_status runtime_open_device(const struct gpu_runtime *runtime, int ordinal,
                              const struct device **device)
{
    TRY(runtime_find_device(runtime, ordinal, device));
    return runtime->open_device
               ? runtime->open_device(&known_devices[runtime->vendor][ordinal].device)
               : TC_OK;
}

tc_status device_check_shared_memory(const struct device *device, int64_t needed, int allowed)
{
    if (needed > allowed) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it needs %" PRId64 " bytes of dynamic shared memory, and device %d (%s) "
                    "allows it %d; compile it with smaller tiles or fewer stages",
                    needed, device->ordinal, device->model, allowed);
    }
    return TC_OK;
}

tc_status device_refuse_stream(const struct device *device, int owner)
{
    return fail(TC_ERROR_ARGUMENT,
                "the stream belongs to device %d, but the kernel is loaded on device %d; "
                "pass a stream of that device",
                owner, device->ordinal);
}
