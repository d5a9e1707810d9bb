/* How Triton's launcher calls a kernel, put in our terms. */
#ifndef TC_SOURCES_TRITON_CONVENTION_H
#define TC_SOURCES_TRITON_CONVENTION_H

#include "base/json.h"
#include "sources/triton/ir.h"

struct triton_kernel {
    struct ir_function function;
    const json_t *metadata; /* NAME.json */
    size_t hip_param_count; /* as its code object has it; 0 for a cubin */
    struct arena *arena;
};

/* NULL if memory runs out. */
const char *triton_signature(const struct triton_kernel *kernel);

/* The description for the cubin ABI. TC_ERROR_UNSUPPORTED says why there can be none. */
tc_status triton_launch(const struct triton_kernel *kernel, const char **launch);

#endif
