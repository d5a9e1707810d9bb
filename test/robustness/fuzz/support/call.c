#include "robustness/fuzz/support/call.h"

#include "lib/harness/random.h"
#include "model/layout.h"
#include "model/match.h"
#include "robustness/fuzz/support/input.h"
#include "robustness/fuzz/support/properties.h"
#include "support/assertions.h"

enum { ATTEMPTS = 3, ADDRESS = 1 << 20 };

int64_t random_size(void)
{
    static const int64_t usual[] = {1, 2, 3, 16, 64, 128};
    static const int64_t edges[] = {0, -1, 65536, INT32_MAX, 1LL << 31, INT64_MAX, INT64_MIN};
    return one_in(8) ? edges[random_below(COUNT_OF(edges))] : usual[random_below(COUNT_OF(usual))];
}

static bool solve(const struct signature *signature, struct frame *frame)
{
    static const tc_arg nothing_known[MAX_PARAMS];
    tc_symbol_value given[FRAME_WORDS];
    struct match_request request = {
        .signature = signature,
        .args = nothing_known,
        .nargs = signature->positional_count,
        .purpose = MATCH_SOLVE,
        .explain = true,
        .given = given,
    };
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (symbol->in_shape || !symbol->is_stride || one_in(2)) {
            given[request.given_count++] = (tc_symbol_value){symbol->info.name, random_size()};
        }
    }
    forget_error();
    bool fits = match_arguments(&request, frame) == FITS;
    assert_true(fits || tc_last_error()[0] != '\0');
    return fits;
}

static tc_arg tensor_for(const struct param *param, const struct frame *frame, struct call *call)
{
    struct layout layout = {0};
    if (!layout_of(param, frame->words, &layout)) {
        return tc_arg_none();
    }
    tc_shape *shape = &call->shapes[call->count];
    *shape = layout.shape;
    call->tensors[call->count] = (tc_tensor){
        .data = (void *)ADDRESS,
        .device = call->device,
        .ndim = shape->ndim,
        .dtype = shape->dtype,
        .shape = shape->shape,
        .strides = param->strides[0] || one_in(2) ? shape->strides : NULL,
    };
    return tc_arg_tensor(&call->tensors[call->count]);
}

static tc_arg argument_for(const struct param *param, const struct frame *frame, struct call *call)
{
    if (param->info.is_optional && one_in(3)) {
        return tc_arg_none();
    }
    switch (param->info.kind) {
    case TC_PARAM_TENSOR:
        return tensor_for(param, frame, call);
    case TC_PARAM_POINTER:
        return tc_arg_pointer((void *)ADDRESS);
    case TC_PARAM_INT:
        return tc_arg_int(frame->words[param->slot]);
    default:
        return tc_arg_float((double)random_size());
    }
}

bool make_up_call(const struct signature *signature, struct call *call)
{
    struct frame frame;
    for (int attempt = 1; !solve(signature, &frame); attempt++) {
        if (attempt == ATTEMPTS) {
            return false;
        }
    }
    size_t most = signature->positional_count + signature->symbol_count + 1;
    *call = (struct call){
        .args = arena_array(&input_arena, most, sizeof *call->args),
        .device = {one_in(2) ? TC_DEVICE_HOST : TC_DEVICE_CUDA, 0},
        .tensors = arena_array(&input_arena, most, sizeof *call->tensors),
        .shapes = arena_array(&input_arena, most, sizeof *call->shapes),
    };
    assert_ok(arena_status(&input_arena));
    for (; call->count < signature->positional_count; call->count++) {
        call->args[call->count] = argument_for(signature->positional[call->count], &frame, call);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        if (signature->symbols[i]->info.is_free) {
            call->args[call->count++] = tc_arg_int(frame.words[signature->symbols[i]->slot]);
        }
    }
    if (signature->has_workspace) {
        call->args[call->count++] = tc_arg_workspace((void *)ADDRESS, (size_t)1 << 40);
    }
    return true;
}

void disturb_call(struct call *call)
{
    if (call->count == 0) {
        return;
    }
    size_t index = random_below(call->count);
    tc_tensor *tensor = &call->tensors[index];
    tc_shape *shape = &call->shapes[index];
    if (tensor->ndim == 0) {
        call->args[index] = one_in(4) ? tc_arg_none() : tc_arg_int(random_size());
        return;
    }
    size_t axis = random_below((size_t)tensor->ndim);
    switch (random_below(5)) {
    case 0:
        shape->shape[axis] = random_size();
        break;
    case 1:
        shape->strides[axis] = random_size();
        tensor->strides = shape->strides;
        break;
    case 2:
        tensor->byte_offset = (uint64_t)random_size();
        break;
    case 3:
        tensor->dtype = TC_U8;
        break;
    default:
        call->args[index] = tc_arg_pointer(tensor->data);
    }
}
