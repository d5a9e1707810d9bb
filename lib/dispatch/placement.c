#include "dispatch/placement.h"

#include "kernel/kernel.h"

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
        if (own.device_type == TC_DEVICE_HOST) {
            found = true;
            continue;
        }
        if (own.device_type == TC_DEVICE_ROCM) {
            *device = own;
            return true;
        }
        if (own.device_type == TC_DEVICE_CUDA_MANAGED && device->device_type == TC_DEVICE_HOST) {
            *device = (tc_device){TC_DEVICE_CUDA, own.device_id};
        }
        found |= !device_is_pinned(own);
    }
    return found;
}

struct variant_places {
    bool on_host;
    bool on_gpu;
    bool by_vendor[VENDOR_COUNT];
};

static void add_place(struct variant_places *places, const tc_entry *entry)
{
    if (target_is_host(&entry->target)) {
        places->on_host = true;
    } else {
        places->on_gpu = true;
        places->by_vendor[entry_runtime(entry)->vendor] = true;
    }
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
        add_place(&all, entry);
        if (match_arguments(&match, &frame) == FITS) {
            add_place(&fitting, entry);
        }
    }
    if (fitting.on_host || fitting.on_gpu) {
        /* A raw pointer may be to either kind of memory, whichever variant happens to fit. */
        return has_raw_pointer(request->args, request->nargs) ? all : fitting;
    }
    all.on_gpu = !all.on_host;
    return all;
}

/* Between variants for both vendors, the cache's target decides, and then what is installed. */
static tc_status choose_runtime(const tc_cache *cache, const struct variant_places *places,
                                const struct gpu_runtime **runtime)
{
    *runtime = &cuda_runtime;
    if (cache->has_target) {
        *runtime = runtime_for(arch_device_type(cache->arch));
    } else if (places->by_vendor[VENDOR_AMD]) {
        tc_status status =
            places->by_vendor[VENDOR_NVIDIA] ? cuda_runtime.open() : TC_ERROR_NO_DRIVER;
        if (status != TC_ERROR_NO_DRIVER) {
            return status;
        }
        *runtime = &hip_runtime;
    }
    return TC_OK;
}

/* With no tensor to go by, the variants decide, and then the thread's context. */
static tc_status infer_device(const tc_cache *cache, const struct choice_request *request,
                              tc_device *device, struct current_device *current)
{
    struct variant_places places = find_variant_places(request);
    if (!places.on_gpu || (cache->has_target && cache->arch == 0) ||
        current->ordinal == TC_NO_GPU) {
        return TC_OK;
    }
    const struct gpu_runtime *runtime;
    TRY(choose_runtime(cache, &places, &runtime));
    if (current->ordinal != CONTEXT_NOT_ASKED) {
        *device = (tc_device){runtime->device_type, current->ordinal};
        return TC_OK;
    }
    *device = (tc_device){runtime->device_type, 0};
    if (cache->has_target && request->purpose != MATCH_LAUNCH) {
        return TC_OK;
    }
    bool could_be_host = places.on_host && !cache->has_target;
    *current = (struct current_device){NO_CONTEXT, runtime->vendor};
    tc_status status = runtime->open();
    if (status == TC_OK) {
        status = runtime->current_device(&current->ordinal);
    }
    if (status == TC_ERROR_NO_DRIVER && could_be_host) {
        current->ordinal = CONTEXT_NOT_ASKED;
        *device = (tc_device){TC_DEVICE_HOST, 0};
        return TC_OK;
    }
    /* With HIP a thread always has a device, so having one says nothing. */
    if (status == TC_OK && could_be_host &&
        (current->ordinal == NO_CONTEXT || runtime == &hip_runtime)) {
        return fail(TC_ERROR_AMBIGUOUS,
                    "'%s' has variants for the host and for GPUs, and there is neither a tensor "
                    "nor a current context to say which is meant; pass tensors",
                    request->name);
    }
    device->device_id = current->ordinal < 0 ? 0 : current->ordinal;
    return status;
}

tc_status place_request(const tc_cache *cache, struct choice_request *request,
                        struct current_device *current)
{
    struct placement *placement = &request->placement;
    tc_status status = TC_OK;
    if (!find_tensor_device(request->args, request->nargs, &placement->device)) {
        status = infer_device(cache, request, &placement->device, current);
    }
    if (status != TC_OK || placement->device.device_type == TC_DEVICE_HOST) {
        return status;
    }
    if (cache->has_target && arch_device_type(cache->arch) == placement->device.device_type) {
        placement->arch = cache->arch;
        placement->gpu_model = cache->gpu_model;
        placement->max_shared_memory = arch_max_shared_memory(cache->arch);
        return TC_OK;
    }
    const struct device *device;
    status = runtime_find_device(runtime_for(placement->device.device_type),
                                 placement->device.device_id, &device);
    if (status == TC_OK) {
        placement->arch = device->arch;
        placement->gpu_model = device->model;
        placement->max_shared_memory = device->max_shared_memory;
    }
    return status;
}
