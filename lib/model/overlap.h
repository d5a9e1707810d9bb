/*
 * Memory that must be a call's own: its workspace, a zeroed output, and a program's outputs. It
 * depends on the addresses, so it is checked at each launch and plays no part in the choice.
 */
#ifndef TC_MODEL_OVERLAP_H
#define TC_MODEL_OVERLAP_H

#include "model/signature.h"

static inline bool signature_forbids_overlap(const struct signature *signature)
{
    return signature->has_workspace || signature->has_zeroed || signature->has_separate_outputs;
}

/* Whether a parameter has no shape, so that only its argument can give its size. */
bool overlap_needs_arguments(const struct signature *signature);

/* For a frame that fits. Fails with TC_ERROR_ARGUMENT. */
tc_status overlap_check(const struct signature *signature, const tc_arg *args,
                        const struct frame *frame);

#endif
