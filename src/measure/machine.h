/* What measurements are made on. */
#ifndef TOOL_MEASURE_MACHINE_H
#define TOOL_MEASURE_MACHINE_H

#include "../cli/command.h"
#include "../data/processor.h"

extern const struct option gpu_option;

struct machine {
    int ordinal; /* of the GPU, or PROCESSOR_HOST */
    int arch;    /* 0 on the host */
    char model[DEVICE_MODEL_SIZE];
    char driver[32]; /* empty on the host */
};

/* Asks in a child process, since one that has called the driver can fork no workers. */
tc_status machine_identify(int ordinal, struct machine *machine);

bool machine_is_gpu(const struct machine *machine);
tc_device machine_device(const struct machine *machine);

/* "host", or such as "sm_90". */
const char *machine_target(const struct machine *machine);

/* As measurements record it: NULL on the host. */
const char *machine_gpu_model(const struct machine *machine);

#endif
