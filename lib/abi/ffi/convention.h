/*
 * Where each parameter goes in a call of the host code. This is the ABI's launch description:
 *
 *     main(A, B) returns (C) allocates scratch pinned (B)
 */
#ifndef TC_ABI_FFI_CONVENTION_H
#define TC_ABI_FFI_CONVENTION_H

#include "model/signature.h"

struct param_list {
    const struct param *items[MAX_PARAMS];
    size_t count;
};

struct convention {
    struct param_list arguments;
    struct param_list results;   /* the host code allocates these, in this order */
    const struct param *scratch; /* the workspace that serves its other allocations, or NULL */
    struct param_list pinned;    /* arguments that it takes as host memory */
};

/* Bad text is TC_ERROR_ARGUMENT. */
tc_status convention_parse(const char *text, const struct signature *signature,
                           struct convention *convention);

/* Parameters as declared, less the `out` ones if it returns any, and the last workspace if it
 * allocates. */
void convention_default(const struct signature *signature, bool returns, bool allocates,
                        struct convention *convention);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *convention_print(const struct convention *convention, struct arena *arena);

#endif
