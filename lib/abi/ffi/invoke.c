#include "abi/ffi/invoke.h"

#include <inttypes.h>
#include <string.h>

#include "model/layout.h"

/* Kept together, so that a call touches little of the stack. */
struct tensor_storage {
    struct ffi_tensor object;
    int64_t shape[TC_MAX_RANK];
    int64_t strides[TC_MAX_RANK];
};

tc_status invocation_plan(const struct convention *convention, struct arena *arena,
                          struct invocation *invocation)
{
    const struct param_list *arguments = &convention->arguments;
    const struct param_list *results = &convention->results;
    const struct param **params =
        arena_array(arena, arguments->count + results->count, sizeof(struct param *));
    if (!params) {
        return fail_no_memory();
    }
    memcpy(params, arguments->items, arguments->count * sizeof(struct param *));
    memcpy(params + arguments->count, results->items, results->count * sizeof(struct param *));
    invocation->params = params;
    invocation->argument_count = arguments->count;
    invocation->result_count = results->count;
    invocation->scratch = convention->scratch;
    for (size_t i = 0; i < convention->pinned.count; i++) {
        invocation->is_pinned[convention->pinned.items[i]->slot] = true;
    }
    return TC_OK;
}

/* The frame has been checked, so only an optional parameter that was left out can fail. */
static inline int64_t value_of(const struct expr *expr, const int64_t *words)
{
    int64_t value = expr->number;
    return expr->operation == EXPR_NUMBER || expr_evaluate(expr, words, &value) ? value : 0;
}

/*
 * The host code takes a sub-byte tensor as the bytes that hold it, and multiplies back. Anything
 * that we rounded here would reach the kernel as another size or stride.
 */
static tc_status pack_into_bytes(const char *name, struct tensor_storage *storage)
{
    tc_tensor *tensor = &storage->object.tensor;
    int per_byte = 8 / dtype_bits(tensor->dtype);
    int last = tensor->ndim - 1;
    if (storage->shape[last] % per_byte != 0) {
        return fail(TC_ERROR_ARGUMENT,
                    "dimension %d of %s is %" PRId64 ", but its host code takes whole bytes; pad "
                    "it to a multiple of %d",
                    last, name, storage->shape[last], per_byte);
    }
    tensor->dtype = TC_U8;
    storage->shape[last] /= per_byte;
    for (int axis = 0; axis < last; axis++) {
        if (storage->shape[axis] > 1 && storage->strides[axis] % per_byte != 0) {
            return fail(TC_ERROR_LAYOUT,
                        "stride %d of %s is %" PRId64 ", but its host code takes whole bytes; pass "
                        "a contiguous copy",
                        axis, name, storage->strides[axis]);
        }
        storage->strides[axis] /= per_byte;
    }
    return TC_OK;
}

/* Strides are always given: without them, the host code takes each stride symbol to be 1. */
static tc_status describe_tensor(const struct param *param, const int64_t *words, tc_device device,
                                 struct tensor_storage *storage)
{
    int64_t compact = 1;
    for (int axis = param->info.ndim - 1; axis >= 0; axis--) {
        storage->shape[axis] = value_of(param->shape[axis], words);
        storage->strides[axis] =
            param->strides[axis] ? value_of(param->strides[axis], words) : compact;
        compact = saturating_product(compact, storage->shape[axis]);
    }
    storage->object.tensor = (tc_tensor){
        .data = (void *)(uintptr_t)words[param->slot],
        .device = device,
        .ndim = param->info.ndim,
        .dtype = param->info.dtype,
        .shape = storage->shape,
        .strides = storage->strides,
    };
    bool is_sub_byte = dtype_bits(param->info.dtype) < 8 && param->info.ndim > 0;
    return is_sub_byte ? pack_into_bytes(param->info.name, storage) : TC_OK;
}

static tc_status describe_argument(const struct param *param, const int64_t *words,
                                   tc_device device, struct tensor_storage *storage,
                                   struct ffi_value *value)
{
    int64_t word = words[param->slot];
    if (param->info.is_optional && word == 0) {
        *value = (struct ffi_value){.type = FFI_NONE};
    } else if (param->info.kind == TC_PARAM_TENSOR) {
        *value = (struct ffi_value){FFI_DLTENSOR, .pointer = &storage->object.tensor};
        return describe_tensor(param, words, device, storage);
    } else if (param->info.kind == TC_PARAM_POINTER) {
        *value = (struct ffi_value){FFI_POINTER, .integer = word};
    } else if (param->info.kind == TC_PARAM_INT) {
        *value = (struct ffi_value){FFI_INT, .integer = word};
    } else {
        *value = (struct ffi_value){FFI_FLOAT, .real = dtype_decode_real(param->info.dtype, word)};
    }
    return TC_OK;
}

static void lend_scratch(const struct param *scratch, const int64_t *words, struct ffi_call *call)
{
    struct layout layout;
    bool has_room = scratch && layout_of(scratch, words, &layout);
    call->scratch = has_room ? (uintptr_t)words[scratch->slot] : 0;
    call->scratch_end = call->scratch + (has_room ? layout.shape.bytes : 0);
}

HOT tc_status invoke_onto(const struct invocation *invocation, const struct frame *frame,
                          const struct gpu_queue *queue, struct launch_replay *replay)
{
    struct tensor_storage storage[MAX_PARAMS];
    struct ffi_value values[MAX_PARAMS + 1];
    struct ffi_tensor *results[MAX_PARAMS];
    size_t count = invocation->argument_count;
    for (size_t i = 0; i < count; i++) {
        const struct param *param = invocation->params[i];
        tc_device device = invocation->is_pinned[param->slot] ? (tc_device){TC_DEVICE_HOST, 0}
                                                              : invocation->device;
        TRY(describe_argument(param, frame->words, device, &storage[i], &values[i]));
    }
    for (size_t i = 0; i < invocation->result_count; i++) {
        struct tensor_storage *result = &storage[count + i];
        TRY(describe_tensor(invocation->params[count + i], frame->words, invocation->device,
                            result));
        results[i] = &result->object;
    }
    /* Host code that allocates its results takes one more tensor, to learn the device from. */
    if (invocation->result_count > 0) {
        values[count++] = (struct ffi_value){FFI_TENSOR, .pointer = results[0]};
    }

    uintptr_t live_scratch[MAX_LIVE_SCRATCH];
    struct ffi_call call = {
        .program = invocation->program,
        .functions = invocation->functions,
        .device = invocation->device.device_id,
        .queue = queue,
        .replay = replay,
        .results = results,
        .result_count = invocation->result_count,
        .live_scratch = live_scratch,
    };
    lend_scratch(invocation->scratch, frame->words, &call);
    return ffi_run(&call, values, count);
}
