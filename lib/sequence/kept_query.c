#include "sequence/kept_query.h"

#include <stdlib.h>
#include <string.h>

struct kept_argument {
    tc_arg arg;
    tc_tensor tensor; /* whose shape and strides are never followed */
    int64_t shape[TC_MAX_RANK];
    int64_t strides[TC_MAX_RANK];
};

tc_status kept_query_reserve(struct kept_query *kept, size_t capacity)
{
    if (capacity <= kept->capacity) {
        return TC_OK;
    }
    struct kept_argument *arguments = reallocarray(kept->arguments, capacity, sizeof *arguments);
    if (!arguments) {
        return fail_no_memory();
    }
    kept->arguments = arguments;
    kept->capacity = capacity;
    return TC_OK;
}

void kept_query_free(struct kept_query *kept)
{
    free(kept->arguments);
}

static bool keep_argument(struct kept_argument *kept, const tc_arg *arg)
{
    kept->arg = *arg;
    if (arg->kind != TC_ARG_TENSOR) {
        return true;
    }
    const tc_tensor *tensor = arg->value.tensor;
    if (!tensor_is_well_formed(tensor) || tensor->ndim > TC_MAX_RANK) {
        return false;
    }
    kept->tensor = *tensor;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        kept->shape[axis] = tensor->shape[axis];
        kept->strides[axis] = tensor->strides ? tensor->strides[axis] : 0;
    }
    return true;
}

void kept_query_set(struct kept_query *kept, const struct query *query, const tc_kernel *kernel)
{
    kept_query_clear(kept);
    const struct memo_slot *slot = memo_find(query, MEMO_CHOICE).slot;
    if (!slot || slot->kernel != kernel || query->nargs > kept->capacity) {
        return;
    }
    for (size_t i = 0; i < query->nargs; i++) {
        if (!keep_argument(&kept->arguments[i], &query->args[i])) {
            return;
        }
    }
    kept->count = query->nargs;
    kept->choice = *slot;
}

static bool is_same_tensor(const struct kept_argument *kept, const tc_tensor *tensor)
{
    /* These bytes are the data, the device, the rank and the dtype, with no padding. */
    if (!tensor || memcmp(tensor, &kept->tensor, offsetof(tc_tensor, shape)) != 0 ||
        tensor->byte_offset != kept->tensor.byte_offset || !tensor->shape != !kept->tensor.shape ||
        !tensor->strides != !kept->tensor.strides) {
        return false;
    }
    for (int axis = 0; tensor->shape && axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] != kept->shape[axis] ||
            (tensor->strides && tensor->strides[axis] != kept->strides[axis])) {
            return false;
        }
    }
    return true;
}

static bool is_same_argument(const struct kept_argument *kept, const tc_arg *arg)
{
    if (arg->kind != kept->arg.kind) {
        return false;
    }
    if (arg->kind == TC_ARG_TENSOR) {
        return is_same_tensor(kept, arg->value.tensor);
    }
    /* The integer's bits are also those of a pointer or a real. */
    return arg->kind == TC_ARG_NONE ||
           (arg->value.integer == kept->arg.value.integer &&
            (arg->kind != TC_ARG_WORKSPACE || arg->size == kept->arg.size));
}

HOT bool kept_query_matches(const struct kept_query *kept, const struct query *query)
{
    if (kept->choice.serial == 0 || !query_is_usable(query) || query->nargs != kept->count) {
        return false;
    }
    for (size_t i = 0; i < kept->count; i++) {
        if (!is_same_argument(&kept->arguments[i], &query->args[i])) {
            return false;
        }
    }
    return memo_slot_applies(&kept->choice, query, strlen(query->name));
}
