/* Has a child do what may crash or hang, or would leave this process unable to fork. */
#ifndef TOOL_PROCESS_ERRAND_H
#define TOOL_PROCESS_ERRAND_H

#include "base/error.h"

struct errand {
    const char *activity; /* such as "asking the driver" */
    tc_status (*run)(void *context);
    void *context; /* it can bring results back only if it is shared memory */
    double timeout;

    /* How it went. Set `status` to what the child's death should count as. */
    tc_status status;
    const char *problem; /* NULL if it succeeded */
};

/* Fails only if no child can be started, or we are interrupted. */
tc_status errand_run(struct errand *errand);

#endif
