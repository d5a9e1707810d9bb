/* The values that a signature's constraints leave to one dimension of one tensor. */
#ifndef TC_MODEL_SIZE_RANGE_H
#define TC_MODEL_SIZE_RANGE_H

#include "model/signature.h"

struct size_range {
    bool is_bounded; /* else every call lies within it, and the rest means nothing */
    size_t position; /* of the tensor among the arguments */
    int axis;
    struct range values;
};

/* Of the first dimension that a constraint such as `t <= 64` bounds. */
struct size_range size_range_of(const struct signature *signature);

/* Whether the signature refuses every call that has a tensor within the range. */
bool size_range_rules_out(const struct size_range *range, const struct signature *signature);

/* For a bounded range. The arguments need not have been checked. */
static inline bool size_range_holds(const struct size_range *range, const tc_arg *args,
                                    size_t nargs)
{
    if (range->position >= nargs || args[range->position].kind != TC_ARG_TENSOR) {
        return false;
    }
    const tc_tensor *tensor = args[range->position].value.tensor;
    return tensor && tensor->shape && range->axis < tensor->ndim &&
           tensor->shape[range->axis] >= range->values.min &&
           tensor->shape[range->axis] <= range->values.max;
}

#endif
