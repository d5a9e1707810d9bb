/* Turns a checked frame into a call of the host code. */
#ifndef TC_ABI_FFI_INVOKE_H
#define TC_ABI_FFI_INVOKE_H

#include "abi/ffi/convention.h"
#include "abi/ffi/runtime.h"

/* A value, and its index among those of a call. The arguments precede the items of tuples. */
struct placed_value {
    struct ffi_argument value;
    size_t place;
    size_t first_item;   /* of a tuple */
    size_t layout_owner; /* the first parameter with this one's shape and strides, often itself */
};

struct invocation {
    const struct ffi_program *program;
    ffi_entry_point function;
    const cu_function *functions; /* the embedded kernels, if there are any */
    bool sees_all_launches;       /* it is on a GPU, and we make every launch */
    bool lends_tensors;           /* as objects, since C++ takes a plain one only as a view */
    uint64_t serial;              /* no other invocation of this process has had it */
    size_t word_count;            /* of the frame's, for parameters and symbols */
    tc_device device;
    size_t argument_count;
    struct placed_value *params;
    size_t param_count;
    struct ffi_value *constants; /* each at its place, with gaps for the other values */
    size_t place_count;
    bool has_constants;
    struct placed_value *others; /* the values that are neither parameters nor constants */
    size_t other_count;
    const struct param **results;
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
