#include "dispatch/placement.h"

#include "device/device.h"

HOT bool find_tensor_device(const tc_arg *args, size_t nargs, tc_device *device)
{
    bool found = false;
    *device = (tc_device){TC_DEVICE_HOST, 0};
    for (size_t i = 0; i < nargs; i++) {
        const tc_arg *arg = &args[i];
        if (arg->kind != TC_ARG_TENSOR || !arg->value.tensor) {
            continue;
        }
        tc_device own = arg->value.tensor->device;
        if (own.device_type == TC_DEVICE_CUDA) {
            *device = own;
            return true;
        }
        if (own.device_type == TC_DEVICE_CUDA_MANAGED && device->device_type == TC_DEVICE_HOST) {
            *device = (tc_device){TC_DEVICE_CUDA, own.device_id};
        }
        found |= own.device_type != TC_DEVICE_CUDA_PINNED;
    }
    return found;
}

struct variant_places {
    bool on_host;
    bool on_gpu;
};

static bool has_raw_pointer(const struct choice_request *request)
{
    for (size_t i = 0; i < request->nargs; i++) {
        if (request->args[i].kind == TC_ARG_POINTER) {
            return true;
        }
    }
    return false;
}

/* Where the variants run that could be meant. If none fits, either place can explain why. */
static struct variant_places find_variant_places(const struct choice_request *request)
{
    struct variant_places fitting = {0};
    struct variant_places all = {0};
    for (size_t i = 0; i < request->variant_count; i++) {
        const tc_entry *entry = request->variants[i];
        struct match_request match = {entry->signature, request->args, request->nargs,
                                      .purpose = MATCH_DESCRIBE};
        struct frame frame;
        bool is_host = target_is_host(&entry->target);
        bool fits = match_arguments(&match, &frame) == FITS;
        all.on_host |= is_host;
        all.on_gpu |= !is_host;
        fitting.on_host |= fits && is_host;
        fitting.on_gpu |= fits && !is_host;
    }
    if (fitting.on_host || fitting.on_gpu) {
        /* A raw pointer may be to either kind of memory, whichever variant happens to fit. */
        return has_raw_pointer(request) ? all : fitting;
    }
    return (struct variant_places){.on_host = all.on_host, .on_gpu = !all.on_host};
}

/* With no tensor to go by, the variants decide, and then the thread's context. */
static tc_status infer_device(const tc_cache *cache, const struct choice_request *request,
                              tc_device *device, int *current)
{
    struct variant_places places = find_variant_places(request);
    if (!places.on_gpu || (cache->has_target && cache->arch == 0) || *current == TC_NO_GPU) {
        return TC_OK;
    }
    if (*current != CONTEXT_NOT_ASKED) {
        *device = (tc_device){TC_DEVICE_CUDA, *current};
        return TC_OK;
    }
    *device = (tc_device){TC_DEVICE_CUDA, 0};
    if (cache->has_target && request->purpose != MATCH_LAUNCH) {
        return TC_OK;
    }
    bool could_be_host = places.on_host && !cache->has_target;
    tc_status status = device_current(current);
    if (status == TC_ERROR_NO_DRIVER && could_be_host) {
        *current = CONTEXT_NOT_ASKED;
        *device = (tc_device){TC_DEVICE_HOST, 0};
        return TC_OK;
    }
    if (status == TC_OK && *current == NO_CONTEXT && could_be_host) {
        return fail(TC_ERROR_AMBIGUOUS,
                    "'%s' has variants for the host and for GPUs, and there is neither a tensor "
                    "nor a current context to say which is meant; pass tensors",
                    request->name);
    }
    device->device_id = *current < 0 ? 0 : *current;
    return status;
}

tc_status place_request(const tc_cache *cache, struct choice_request *request, int *context_device)
{
    struct placement *placement = &request->placement;
    tc_status status = TC_OK;
    if (!find_tensor_device(request->args, request->nargs, &placement->device)) {
        status = infer_device(cache, request, &placement->device, context_device);
    }
    if (status != TC_OK || placement->device.device_type == TC_DEVICE_HOST) {
        return status;
    }
    if (cache->has_target && cache->arch != 0) {
        placement->arch = cache->arch;
        placement->gpu_model = cache->gpu_model;
        placement->max_shared_memory = arch_max_shared_memory(cache->arch);
        return TC_OK;
    }
    const struct device *device;
    status = device_find(placement->device.device_id, &device);
    if (status == TC_OK) {
        placement->arch = device->arch;
        placement->gpu_model = device->model;
        placement->max_shared_memory = device->max_shared_memory;
    }
    return status;
}
