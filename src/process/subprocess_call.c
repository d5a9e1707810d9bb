#include "subprocess_call.h"

#include <stdio.h>

#include "../cli/memory.h"
#include "../cli/streams.h"
#include "interrupt.h"
#include "process.h"

/* Shared with the child. */
struct reply {
    const struct subprocess_call *subprocess;
    bool has_returned;
    tc_status status;
    char problem[ERROR_TEXT_SIZE];
};

static void run_as_child(void *context)
{
    struct reply *reply = context;
    streams_divert_output();
    reply->status = reply->subprocess->run(reply->subprocess->context);
    snprintf(reply->problem, sizeof reply->problem, "%s", tc_last_error());
    reply->has_returned = true;
}

tc_status subprocess_call_run(struct subprocess_call *subprocess)
{
    static struct reply *reply;
    if (!reply) {
        reply = allocate_shared(sizeof *reply);
    }
    *reply = (struct reply){.subprocess = subprocess};
    struct process child;
    TRY(process_fork(run_as_child, reply, &child));
    TRY(process_wait(&child, subprocess->timeout));
    interrupt_allow();

    if (reply->has_returned) {
        subprocess->status = reply->status;
        subprocess->problem = reply->status == TC_OK ? NULL : format("%s", reply->problem);
    } else {
        subprocess->problem =
            format("the process that was %s %s", subprocess->activity, process_ending(&child));
    }
    return TC_OK;
}
