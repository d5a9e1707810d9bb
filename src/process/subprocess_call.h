/* Has a child do what may crash or hang, or would leave this process unable to fork. */
#ifndef TOOL_PROCESS_SUBPROCESS_CALL_H
#define TOOL_PROCESS_SUBPROCESS_CALL_H

#include "base/error.h"

struct subprocess_call {
    const char *activity; /* such as "asking the driver" */
    tc_status (*run)(void *context);
    void *context; /* it can bring results back only if it is shared memory */
    double timeout;

    /* How it went. Set `status` to what the child's death should count as. */
    tc_status status;
    const char *problem; /* NULL if it succeeded */
};

/* Fails only if no child can be started, or we are interrupted. */
tc_status subprocess_call_run(struct subprocess_call *subprocess);

#endif
