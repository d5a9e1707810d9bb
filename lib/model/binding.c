#include "model/binding.h"

#include <string.h>

/* In order of preference: a symbol takes its value from the first of these that mentions it. */
enum symbol_source { WHOLE_DIMENSION, ANY_DIMENSION, STRIDE, IDLE_STRIDE };

void binding_start(struct binding *binding, const struct signature *signature, struct frame *frame)
{
    size_t word_count = signature->param_count + signature->symbol_count;
    binding->signature = signature;
    binding->words = frame->words;
    binding->used_idle_stride = false;
    memset(binding->known, 0, word_count * sizeof binding->known[0]);
    memset(binding->inputs, 0, signature->param_count * sizeof binding->inputs[0]);
    memset(frame->words, 0, word_count * sizeof frame->words[0]);
    frame->words[SLOT_ZERO] = 0;
    frame->writes_nothing = false;
}

static bool is_last_axis(const struct input *input, int axis)
{
    return axis == input->tensor->ndim - 1;
}

int64_t input_extent(const struct input *input, int axis)
{
    int64_t extent = input->tensor->shape[axis];
    return is_last_axis(input, axis) ? saturating_product(extent, input->packing) : extent;
}

static int64_t unpacked_stride(const struct input *input, int axis, int64_t stride)
{
    return is_last_axis(input, axis) ? stride : saturating_product(stride, input->packing);
}

static int64_t compact_stride(const struct input *input, int axis)
{
    return unpacked_stride(input, axis, tensor_compact_stride(input->tensor, axis));
}

int64_t input_stride(const struct input *input, int axis)
{
    const int64_t *strides = input->tensor->strides;
    return strides ? unpacked_stride(input, axis, strides[axis]) : compact_stride(input, axis);
}

bool input_stride_is_idle(const struct input *input, int axis)
{
    return input->tensor->shape[axis] == 1 || tensor_is_empty(input->tensor);
}

/* A value that does not divide evenly is left for the checks to find. */
static bool solve_equation(struct binding *binding, const struct expr *expr, int64_t actual)
{
    struct linear linear;
    if (!expr_linear(expr, binding->words, binding->known, &linear) || !linear.unknown) {
        return false;
    }
    int64_t scaled;
    bool has_answer = !__builtin_sub_overflow(actual, linear.offset, &scaled) &&
                      scaled != INT64_MIN && linear.scale != 0;
    binding_set(binding, linear.unknown->slot, has_answer ? scaled / linear.scale : 0);
    return true;
}

static bool solve_axis(struct binding *binding, const struct param *param, int axis,
                       enum symbol_source source, enum idle_strides idle_strides)
{
    const struct input *input = &binding->inputs[param->slot];
    if (source <= ANY_DIMENSION) {
        const struct expr *extent = param->shape[axis];
        return extent->operation != EXPR_NUMBER && (extent->symbol || source == ANY_DIMENSION) &&
               solve_equation(binding, extent, input_extent(input, axis));
    }
    if (!param->strides[axis] || input_stride_is_idle(input, axis) != (source == IDLE_STRIDE)) {
        return false;
    }
    bool is_replaced = source == IDLE_STRIDE && idle_strides == REPLACE_IDLE_STRIDES;
    int64_t stride = is_replaced ? compact_stride(input, axis) : input_stride(input, axis);
    bool solved = solve_equation(binding, param->strides[axis], stride);
    binding->used_idle_stride |= solved && source == IDLE_STRIDE;
    return solved;
}

static bool solve_from(struct binding *binding, enum symbol_source source,
                       enum idle_strides idle_strides)
{
    bool solved = false;
    for (size_t i = 0; i < binding->signature->param_count; i++) {
        const struct param *param = &binding->signature->params[i];
        if (binding->inputs[i].kind != INPUT_TENSOR || !param->is_dynamic) {
            continue;
        }
        for (int axis = 0; axis < param->info.ndim; axis++) {
            solved |= solve_axis(binding, param, axis, source, idle_strides);
        }
    }
    return solved;
}

static const struct symbol *first_open_symbol(const struct binding *binding)
{
    for (size_t i = 0; i < binding->signature->symbol_count; i++) {
        if (!binding->known[binding->signature->symbols[i]->slot]) {
            return binding->signature->symbols[i];
        }
    }
    return NULL;
}

static bool has_slot(struct symbol *symbol, void *slot)
{
    return symbol->slot == *(const size_t *)slot;
}

/* Whether the symbol is mentioned, and only by parameters with this kind of input or none. */
static bool belongs_to(const struct binding *binding, const struct symbol *symbol,
                       enum input_kind kind)
{
    size_t slot = symbol->slot;
    bool found = false;
    for (size_t i = 0; i < binding->signature->param_count; i++) {
        if (!param_any_symbol(&binding->signature->params[i], has_slot, &slot)) {
            continue;
        }
        if (binding->inputs[i].kind == kind) {
            found = true;
        } else if (binding->inputs[i].kind != INPUT_LEFT_OUT) {
            return false;
        }
    }
    return found;
}

void binding_solve(struct binding *binding, enum idle_strides idle_strides)
{
    enum symbol_source source = WHOLE_DIMENSION;
    while (source <= IDLE_STRIDE && first_open_symbol(binding)) {
        /* Each new value may make an earlier equation linear. */
        source = solve_from(binding, source, idle_strides) ? ANY_DIMENSION : source + 1;
    }
    for (size_t i = 0; i < binding->signature->symbol_count; i++) {
        const struct symbol *symbol = binding->signature->symbols[i];
        if (!binding->known[symbol->slot] && belongs_to(binding, symbol, INPUT_LEFT_OUT)) {
            binding_set(binding, symbol->slot, 0);
        }
    }
}

bool binding_will_lay_out(const struct binding *binding, const struct symbol *symbol)
{
    return !symbol->in_shape && !symbol->info.is_free &&
           belongs_to(binding, symbol, INPUT_UNALLOCATED);
}

/* Steps just past all that the strides known so far reach, so that no two elements overlap. */
static int64_t next_stride(const struct binding *binding, const struct param *param)
{
    int64_t next = 1;
    for (int axis = 0; axis < param->info.ndim; axis++) {
        struct linear extent;
        struct linear stride;
        if (expr_linear(param->shape[axis], binding->words, binding->known, &extent) &&
            expr_linear(param->strides[axis], binding->words, binding->known, &stride) &&
            !stride.unknown) {
            int64_t reach = saturating_product(extent.offset, stride.offset);
            next = reach > next ? reach : next;
        }
    }
    return next;
}

void binding_lay_out_unallocated(struct binding *binding)
{
    for (size_t i = 0; i < binding->signature->param_count; i++) {
        const struct param *param = &binding->signature->params[i];
        if (binding->inputs[i].kind != INPUT_UNALLOCATED || !param->strides[0]) {
            continue;
        }
        for (int axis = param->info.ndim - 1; axis >= 0; axis--) {
            solve_equation(binding, param->strides[axis], next_stride(binding, param));
        }
    }
}
