/* What must call the driver or run code. Each is done in a child, which may crash or hang. */
#ifndef TOOL_DOCTOR_PROBES_H
#define TOOL_DOCTOR_PROBES_H

#include "base/error.h"
#include "device/runtime.h"

struct gpu {
    int arch;
    char model[DEVICE_MODEL_SIZE];
};

struct gpus {
    int driver_version;
    int count;
    struct gpu items[MAX_DEVICES];
    char problem[ERROR_TEXT_SIZE];     /* why there are none, or no more; else empty */
    char hip_problem[ERROR_TEXT_SIZE]; /* the same of AMD's, if they were sought */
};

/* These fail only if no child can be started, or we are interrupted. */
tc_status probe_gpus(const struct gpus **gpus);

/* `problem` becomes NULL if the entry loads. */
tc_status probe_load(const tc_entry *entry, int device, const char **problem);

#endif
