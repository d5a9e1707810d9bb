/* Turns a checked frame into a call of the host code. */
#ifndef TC_ABI_FFI_INVOKE_H
#define TC_ABI_FFI_INVOKE_H

#include "abi/ffi/convention.h"
#include "abi/ffi/runtime.h"

struct invocation {
    const struct ffi_program *program;
    const cu_function *functions; /* NULL on the host */
    uint64_t serial;              /* no other invocation of this process has had it */
    size_t word_count;            /* of the frame's, for parameters and symbols */
    tc_device device;
    const struct param **params; /* the arguments, then the results */
    size_t argument_count;
    size_t result_count;
    const struct param *scratch;
    bool is_pinned[MAX_PARAMS]; /* by slot */
};

/* Fills in all that the convention says. */
tc_status invocation_plan(const struct convention *convention, struct arena *arena,
                          struct invocation *invocation);

/* `replay` may be NULL. */
tc_status invoke_onto(const struct invocation *invocation, const struct frame *frame,
                      const struct gpu_queue *queue, struct launch_replay *replay);

#endif
