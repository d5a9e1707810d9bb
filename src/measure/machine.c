#include "machine.h"

#include <stdio.h>
#include <string.h>

#include "../cli/memory.h"
#include "../process/subprocess_call.h"

enum { DRIVER_TIMEOUT_SECONDS = 120 };

const struct option gpu_option = {
    .name = "--device",
    .value_name = "N",
    .help = "the GPU to measure on (default: 0)",
};

static void identify_host(struct machine *machine)
{
    char line[512];
    FILE *facts = fopen("/proc/cpuinfo", "re");
    while (facts && machine->model[0] == '\0' && fgets(line, sizeof line, facts)) {
        sscanf(line, "model name : %255[ -~]", machine->model);
    }
    if (facts) {
        fclose(facts);
    }
}

static tc_status identify_gpu(void *context)
{
    struct machine *machine = context;
    const struct device *gpu;
    TRY(device_find(machine->ordinal, &gpu));
    machine->arch = gpu->arch;
    memcpy(machine->model, gpu->model, sizeof machine->model);
    snprintf(machine->driver, sizeof machine->driver, "%s", driver_label(gpu->driver_version));
    return TC_OK;
}

tc_status machine_identify(int ordinal, struct machine *machine)
{
    *machine = (struct machine){.ordinal = ordinal};
    if (ordinal == PROCESSOR_HOST) {
        identify_host(machine);
        return TC_OK;
    }
    struct machine *found = allocate_shared(sizeof *found);
    *found = *machine;
    struct subprocess_call subprocess = {"asking the driver", identify_gpu, found,
                                         DRIVER_TIMEOUT_SECONDS, .status = TC_ERROR_NO_DRIVER};
    tc_status status = subprocess_call_run(&subprocess);
    *machine = *found;
    return status == TC_OK && subprocess.problem ? fail(subprocess.status, "%s", subprocess.problem)
                                                 : status;
}

bool machine_is_gpu(const struct machine *machine)
{
    return machine->arch != 0;
}

tc_device machine_device(const struct machine *machine)
{
    return machine_is_gpu(machine) ? (tc_device){TC_DEVICE_CUDA, machine->ordinal}
                                   : host_processor.device;
}

const char *machine_target(const struct machine *machine)
{
    return machine_is_gpu(machine) ? format("sm_%d", machine->arch) : "host";
}

const char *machine_gpu_model(const struct machine *machine)
{
    return machine_is_gpu(machine) ? machine->model : NULL;
}
