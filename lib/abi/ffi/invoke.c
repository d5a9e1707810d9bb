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

struct planner {
    struct invocation *invocation;
    const struct ffi_argument *next;
    size_t free_place;
};

static bool is_sub_byte(const struct param *param)
{
    return dtype_bits(param->info.dtype) < 8 && param->info.ndim > 0;
}

static bool can_share_layout(const struct param *a, const struct param *b)
{
    if (a->info.kind != TC_PARAM_TENSOR || b->info.kind != TC_PARAM_TENSOR || a->info.is_optional ||
        a->info.ndim != b->info.ndim || is_sub_byte(a) || is_sub_byte(b)) {
        return false;
    }
    for (int axis = 0; axis < a->info.ndim; axis++) {
        if (a->strides[axis] || b->strides[axis] || !expr_equal(a->shape[axis], b->shape[axis])) {
            return false;
        }
    }
    return true;
}

static void add_param(struct invocation *invocation, struct placed_value placed)
{
    const struct placed_value *earlier = invocation->params;
    while (placed.layout_owner < invocation->param_count &&
           !can_share_layout(earlier[placed.layout_owner].value.param, placed.value.param)) {
        placed.layout_owner++;
    }
    invocation->params[invocation->param_count++] = placed;
}

static void place_values(struct planner *planner, size_t first, size_t count)
{
    struct invocation *invocation = planner->invocation;
    for (size_t place = first; place < first + count; place++) {
        const struct placed_value placed = {
            .value = *planner->next++, .place = place, .first_item = planner->free_place};
        if (placed.value.source == FROM_PARAM) {
            add_param(invocation, placed);
        } else if (placed.value.source == FROM_CONSTANT) {
            invocation->constants[place] = placed.value.constant;
            invocation->has_constants = true;
        } else {
            invocation->others[invocation->other_count++] = placed;
        }
        if (placed.value.source == FROM_ITEMS) {
            planner->free_place += placed.value.item_count;
            place_values(planner, placed.first_item, placed.value.item_count);
        }
    }
}

tc_status invocation_plan(const struct convention *convention, struct arena *arena,
                          struct invocation *invocation)
{
    const struct param_list *results = &convention->results;
    invocation->params = arena_array(arena, convention->value_count, sizeof(struct placed_value));
    invocation->others = arena_array(arena, convention->value_count, sizeof(struct placed_value));
    /* One place after the arguments stays free for what invoke_onto may add. */
    invocation->place_count = convention->value_count + 1;
    invocation->constants = arena_array(arena, invocation->place_count, sizeof(struct ffi_value));
    invocation->results = arena_copy(arena, results->items, results->count, sizeof(struct param *));
    TRY(arena_status(arena));
    struct planner planner = {invocation, convention->values, convention->argument_count + 1};
    place_values(&planner, 0, convention->argument_count);
    invocation->argument_count = convention->argument_count;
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
    int64_t value;
    return expr_evaluate(expr, words, &value) ? value : 0;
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

static inline tc_tensor tensor_with_layout(const struct param *param, const int64_t *words,
                                           tc_device device, struct tensor_storage *layout)
{
    return (tc_tensor){
        .data = (void *)(uintptr_t)words[param->slot],
        .device = device,
        .ndim = param->info.ndim,
        .dtype = param->info.dtype,
        .shape = layout->shape,
        .strides = layout->strides,
    };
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
    storage->object.tensor = tensor_with_layout(param, words, device, storage);
    return is_sub_byte(param) ? pack_into_bytes(param->info.name, storage) : TC_OK;
}

/* `layout` is `storage`, or that of an earlier tensor with the same shape and strides. */
static tc_status describe_argument(const struct param *param, const int64_t *words,
                                   tc_device device, struct tensor_storage *storage,
                                   struct tensor_storage *layout, struct ffi_value *value)
{
    int64_t word = words[param->slot];
    if (param->info.is_optional && word == 0) {
        *value = (struct ffi_value){.type = FFI_NONE};
    } else if (param->info.kind == TC_PARAM_TENSOR) {
        *value = (struct ffi_value){FFI_DLTENSOR, .pointer = &storage->object.tensor};
        if (layout == storage) {
            return describe_tensor(param, words, device, storage);
        }
        storage->object.tensor = tensor_with_layout(param, words, device, layout);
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

/* The objects that a call has lent to the host code. */
struct loans {
    struct ffi_tuple tuples[MAX_FFI_TUPLES];
    size_t tuple_count;
    struct ffi_object *objects[MAX_FFI_VALUES];
    size_t count;
};

static struct ffi_value lend(struct loans *loans, struct ffi_object *object, int32_t type)
{
    loans->objects[loans->count++] = object;
    return ffi_lend(object, type);
}

static struct ffi_value lend_tuple(struct loans *loans, struct ffi_value *items, size_t count)
{
    struct ffi_tuple *tuple = &loans->tuples[loans->tuple_count++];
    *tuple =
        (struct ffi_tuple){.items = items, .count = (int64_t)count, .capacity = (int64_t)count};
    return lend(loans, &tuple->header, FFI_TUPLE);
}

/* Completes a call that has more than plain parameters and constants, and makes it. */
HOT __attribute__((noinline)) static tc_status
run_with_other_values(const struct invocation *invocation, const int64_t *words,
                      struct tensor_storage *storage, struct ffi_value *values, size_t count,
                      struct ffi_call *call)
{
    struct loans loans;
    loans.count = loans.tuple_count = 0;
    for (size_t i = 0; invocation->lends_tensors && i < invocation->param_count; i++) {
        struct ffi_value *value = &values[invocation->params[i].place];
        if (value->type == FFI_DLTENSOR) {
            *value = lend(&loans, &storage[i].object.header, FFI_TENSOR);
        }
    }
    for (size_t i = 0; i < invocation->other_count; i++) {
        const struct placed_value *other = &invocation->others[i];
        struct ffi_value *value = &values[other->place];
        if (other->value.source == FROM_SYMBOL) {
            *value = (struct ffi_value){FFI_INT, .integer = words[other->value.symbol->slot]};
        } else if (other->value.source == FROM_STREAM) {
            *value = (struct ffi_value){FFI_POINTER, .pointer = call->queue->stream};
            call->has_launched = call->device.device_type != TC_DEVICE_HOST;
        } else {
            *value = lend_tuple(&loans, &values[other->first_item], other->value.item_count);
        }
    }
    tc_status status = ffi_run(call, invocation->function, values, count);
    for (size_t i = 0; i < loans.count; i++) {
        if (loans.objects[i]->references != FFI_ONE_OWNER) {
            return fail(TC_ERROR_KERNEL,
                        "its host code has kept a tensor or a tuple that lasts "
                        "only for the call; change it, and do not launch it again");
        }
    }
    return status;
}

HOT tc_status invoke_onto(const struct invocation *invocation, const struct frame *frame,
                          const struct gpu_queue *queue, struct launch_replay *replay)
{
    struct tensor_storage storage[MAX_PARAMS];
    struct ffi_value values[MAX_FFI_VALUES + 1];
    struct ffi_tensor *results[MAX_PARAMS];
    if (invocation->has_constants) {
        memcpy(values, invocation->constants, invocation->place_count * sizeof *values);
    }
    for (size_t i = 0; i < invocation->param_count; i++) {
        const struct placed_value *placed = &invocation->params[i];
        const struct param *param = placed->value.param;
        tc_device device = invocation->is_pinned[param->slot] ? (tc_device){TC_DEVICE_HOST, 0}
                                                              : invocation->device;
        TRY(describe_argument(param, frame->words, device, &storage[i],
                              &storage[placed->layout_owner], &values[placed->place]));
    }
    for (size_t i = 0; i < invocation->result_count; i++) {
        struct tensor_storage *result = &storage[invocation->param_count + i];
        TRY(describe_tensor(invocation->results[i], frame->words, invocation->device, result));
        ffi_lend(&result->object.header, FFI_TENSOR);
        results[i] = &result->object;
    }
    size_t count = invocation->argument_count;
    /* Host code that allocates its results takes one more tensor, to learn the device from. */
    if (invocation->result_count > 0) {
        values[count++] = (struct ffi_value){FFI_TENSOR, .pointer = results[0]};
    }

    uintptr_t live_scratch[MAX_LIVE_SCRATCH];
    struct ffi_call call = {
        .program = invocation->program,
        .functions = invocation->functions,
        .device = invocation->device,
        .queue = queue,
        .replay = replay,
        .results = results,
        .result_count = invocation->result_count,
        .live_scratch = live_scratch,
    };
    lend_scratch(invocation->scratch, frame->words, &call);
    return invocation->other_count > 0 || invocation->lends_tensors
               ? run_with_other_values(invocation, frame->words, storage, values, count, &call)
               : ffi_run(&call, invocation->function, values, count);
}
