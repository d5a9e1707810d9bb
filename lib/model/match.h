/* Checks the arguments of a call against a signature, and says why they do not fit. */
#ifndef TC_MODEL_MATCH_H
#define TC_MODEL_MATCH_H

#include "model/layout.h"

enum match_purpose {
    MATCH_LAUNCH,
    MATCH_CHOOSE,   /* outputs may be none, and data NULL */
    MATCH_DESCRIBE, /* likewise, and devices, addresses and the workspace are ignored */
    MATCH_SOLVE     /* likewise, any argument may be none, and symbols come by name */
};

/* From far off to near. */
enum verdict {
    MISFIT_CALL, /* the count or kinds of the arguments, which all variants share */
    MISFIT_DEVICE,
    MISFIT_TYPE,
    MISFIT_SYMBOLS, /* too few or too many integers follow the parameters */
    MISFIT_SHAPE,
    MISFIT_CONSTRAINT,
    MISFIT_WORKSPACE,
    MISFIT_LAYOUT,
    MISFIT_NO_DATA,
    FITS
};

struct match_request {
    const struct signature *signature;
    const tc_arg *args;
    size_t nargs;
    tc_device device; /* TC_DEVICE_HOST, TC_DEVICE_CUDA or TC_DEVICE_ROCM */
    enum match_purpose purpose;
    bool explain; /* put the reason for a misfit in the last error */
    const tc_symbol_value *given;
    size_t given_count;
    int max_shared_memory; /* for one block, in bytes; 0 if it is not to be checked */
};

/* The frame is complete only if the arguments fit. Never allocates. */
enum verdict match_arguments(const struct match_request *request, struct frame *frame);

/* The first launch that needs more shared memory than that, or NULL. */
const struct limit *match_shared_memory(const struct signature *signature, const int64_t *words,
                                        int max_shared_memory);

#endif
