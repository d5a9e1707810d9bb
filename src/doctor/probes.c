#include "probes.h"

#include <stdio.h>
#include <unistd.h>

#include "../cli/memory.h"
#include "../process/process.h"

enum { TIMEOUT_SECONDS = 60 };

struct probe {
    tc_status (*run)(void *context);
    void *context;
    bool has_returned;
    tc_status status;
    char problem[ERROR_TEXT_SIZE];
};

static void run_as_child(void *context)
{
    struct probe *probe = context;
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what the code prints is no part of the report */
    probe->status = probe->run(probe->context);
    snprintf(probe->problem, sizeof probe->problem, "%s", tc_last_error());
    probe->has_returned = true;
}

static tc_status run_probe(const char *activity, tc_status (*run)(void *context), void *context,
                           const char **problem)
{
    static struct probe *probe;
    if (!probe) {
        probe = allocate_shared(sizeof *probe);
    }
    *probe = (struct probe){.run = run, .context = context};
    struct process child;
    tc_status status = process_fork(run_as_child, probe, &child);
    if (status == TC_OK) {
        status = process_wait(&child, TIMEOUT_SECONDS);
    }
    if (status != TC_OK) {
        return status;
    }
    if (probe->has_returned) {
        *problem = probe->status == TC_OK ? NULL : format("%s", probe->problem);
    } else {
        *problem = format("the process that was %s %s", activity, process_ending(&child));
    }
    return TC_OK;
}

static tc_status list_gpus(void *context)
{
    struct gpus *gpus = context;
    for (; gpus->count < MAX_DEVICES; gpus->count++) {
        const struct device *device;
        tc_status status = device_find(gpus->count, &device);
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

tc_status probe_gpus(const struct gpus **gpus)
{
    struct gpus *found = allocate_shared(sizeof *found);
    const char *problem = NULL;
    tc_status status = run_probe("asking the driver", list_gpus, found, &problem);
    snprintf(found->problem, sizeof found->problem, "%s", problem ? problem : "");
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
    return run_probe("loading it", load_entry, &load, problem);
}
