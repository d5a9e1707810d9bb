#include "probes.h"

#include <stdio.h>

#include "../cli/memory.h"
#include "../process/subprocess_call.h"

enum { TIMEOUT_SECONDS = 60 };

static tc_status list_gpus_of(const struct gpu_runtime *runtime, struct gpus *gpus)
{
    for (; gpus->count < MAX_DEVICES; gpus->count++) {
        const struct device *device;
        tc_status status = runtime_find_device(runtime, gpus->count, &device);
        if (status != TC_OK) {
            bool is_past_the_last = status == TC_ERROR_ARGUMENT;
            return is_past_the_last ? TC_OK : status;
        }
        struct gpu *gpu = &gpus->items[gpus->count];
        gpu->arch = device->arch;
        snprintf(gpu->model, sizeof gpu->model, "%s", device->model);
        gpus->driver_version = device->driver_version;
    }
    return TC_OK;
}

/* AMD's GPUs are sought only if there are none of NVIDIA's. */
static tc_status list_gpus(void *context)
{
    struct gpus *gpus = context;
    tc_status status = list_gpus_of(&cuda_runtime, gpus);
    if (status != TC_ERROR_NO_DRIVER) {
        return status;
    }
    struct kept_error kept;
    error_keep(&kept, status);
    if (list_gpus_of(&hip_runtime, gpus) == TC_OK) {
        return TC_OK;
    }
    snprintf(gpus->hip_problem, sizeof gpus->hip_problem, "%s", tc_last_error());
    return error_restore(&kept);
}

tc_status probe_gpus(const struct gpus **gpus)
{
    struct gpus *found = allocate_shared(sizeof *found);
    struct subprocess_call subprocess = {"asking the driver", list_gpus, found,
                                         .timeout = TIMEOUT_SECONDS};
    tc_status status = subprocess_call_run(&subprocess);
    snprintf(found->problem, sizeof found->problem, "%s",
             subprocess.problem ? subprocess.problem : "");
    *gpus = found;
    return status;
}

struct load {
    const tc_entry *entry;
    int device;
};

static tc_status load_entry(void *context)
{
    const struct load *load = context;
    tc_kernel *kernel;
    return tc_load(load->entry, load->device, &kernel);
}

tc_status probe_load(const tc_entry *entry, int device, const char **problem)
{
    struct load load = {entry, device};
    struct subprocess_call subprocess = {"loading it", load_entry, &load,
                                         .timeout = TIMEOUT_SECONDS};
    tc_status status = subprocess_call_run(&subprocess);
    *problem = subprocess.problem;
    return status;
}
