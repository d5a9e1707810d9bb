#include "machine.h"

#include <stdio.h>
#include <string.h>

#include "../cli/memory.h"
#include "../process/process.h"

enum { DRIVER_TIMEOUT_SECONDS = 120 };

const struct option gpu_option = {
    .name = "--device",
    .value_name = "N",
    .help = "the GPU to measure on (default: 0)",
};

struct inquiry {
    struct machine machine;
    tc_status status;
    char error[ERROR_TEXT_SIZE];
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

static void identify_gpu(void *context)
{
    struct inquiry *inquiry = context;
    struct machine *machine = &inquiry->machine;
    const struct device *gpu;
    int version = 0;
    tc_status status = device_find(machine->ordinal, &gpu);
    if (status == TC_OK) {
        status = driver_check(driver.cuDriverGetVersion(&version), "cuDriverGetVersion");
        machine->arch = gpu->arch;
        memcpy(machine->model, gpu->model, sizeof machine->model);
        snprintf(machine->driver, sizeof machine->driver, "%s", driver_label(version));
    }
    snprintf(inquiry->error, sizeof inquiry->error, "%s", tc_last_error());
    inquiry->status = status;
}

tc_status machine_identify(int ordinal, struct machine *machine)
{
    *machine = (struct machine){.ordinal = ordinal};
    if (ordinal == PROCESSOR_HOST) {
        identify_host(machine);
        return TC_OK;
    }
    struct inquiry *inquiry = allocate_shared(sizeof *inquiry);
    *inquiry = (struct inquiry){*machine, TC_ERROR_NO_DRIVER, "the CUDA driver crashed or hung"};
    struct process child;
    tc_status status = process_fork(identify_gpu, inquiry, &child);
    if (status == TC_OK) {
        status = process_wait(&child, DRIVER_TIMEOUT_SECONDS);
    }
    *machine = inquiry->machine;
    if (status == TC_OK && inquiry->status != TC_OK) {
        return fail(inquiry->status, "%s", inquiry->error);
    }
    return status;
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
