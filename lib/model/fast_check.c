#include <float.h>
#include <math.h>

#include "model/fast_check_plan.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define always_inline __attribute__((always_inline)) inline

/* Only positive values pass, which leaves empty and broadcast tensors to the full check. */
static inline bool take_term(const struct term *term, int64_t actual, int64_t *words)
{
    if (unlikely(actual <= 0)) {
        return false;
    }
    int64_t value = actual - term->offset;
    uint64_t max = term->max;
    if (max == 0) {
        return words[term->slot] == value;
    }
    if (unlikely((uint64_t)value > max)) {
        return false;
    }
    words[term->slot] = value;
    return true;
}

static bool take_strides(const struct argument_check *step, const tc_tensor *tensor, int64_t *words)
{
    int64_t span = 1;
    int64_t compact = 1;
    for (int64_t axis = step->rank - 1; axis >= 0; axis--) {
        int64_t stride = tensor->strides ? tensor->strides[axis] : compact;
        int64_t reach;
        if (!take_term(&step->strides[axis], stride, words) ||
            __builtin_mul_overflow(tensor->shape[axis] - 1, stride, &reach) ||
            __builtin_add_overflow(span, reach, &span)) {
            return false;
        }
        compact *= tensor->shape[axis];
    }
    return span <= step->max_span;
}

static inline bool take_address(const struct argument_check *step, uintptr_t address,
                                int64_t *words)
{
    words[step->slot] = (int64_t)address;
    return address != 0 && (address & step->misalignment) == 0;
}

static inline bool is_on_device(const tc_tensor *tensor, const int64_t *words)
{
    return load_bytes(&tensor->device) == (uint64_t)words[SLOT_DEVICE];
}

/* All of a tensor but its shape and strides. */
static always_inline bool take_header(const struct argument_check *step, const tc_arg *arg,
                                      int64_t *words)
{
    const tc_tensor *tensor = arg->value.tensor;
    return arg->kind == TC_ARG_TENSOR && tensor &&
           rank_and_dtype_of(tensor) == step->rank_and_dtype && is_on_device(tensor, words) &&
           tensor->data && take_address(step, tensor_address(tensor), words);
}

/* `rank` and `sets_words` are constants wherever this is inlined. */
static always_inline bool take_compact(const struct argument_check *step, const tc_arg *arg,
                                       int rank, bool sets_words, int64_t *words)
{
    const tc_tensor *tensor = arg->value.tensor;
    if (unlikely(!take_header(step, arg, words) || !tensor->shape)) {
        return false;
    }
    const int64_t *shape = tensor->shape;
    int64_t compact_strides[MAX_UNROLLED_RANK];
    int64_t count = 1;
#pragma GCC unroll 4
    for (int axis = rank - 1; axis >= 0; axis--) {
        const struct term *term = &step->shape[axis];
        int64_t extent = shape[axis];
        if (sets_words ? unlikely(!take_term(term, extent, words))
                       : unlikely(extent <= 0 || extent - term->offset != words[term->slot])) {
            return false;
        }
        compact_strides[axis] = count;
        if (unlikely(__builtin_mul_overflow(count, extent, &count))) {
            return false;
        }
    }
    if (unlikely(count > step->max_span)) {
        return false;
    }
    const int64_t *strides = tensor->strides;
    if (!strides) {
        return true;
    }
#pragma GCC unroll 4
    for (int axis = 0; axis < rank; axis++) {
        if (unlikely(strides[axis] != compact_strides[axis]) && shape[axis] != 1) {
            return false;
        }
    }
    return true;
}

__attribute__((noinline)) static bool take_tensor(const struct argument_check *step,
                                                  const tc_arg *arg, int64_t *words)
{
    if (!take_header(step, arg, words)) {
        return false;
    }
    const tc_tensor *tensor = arg->value.tensor;
    const int64_t *shape = tensor->shape;
    const int64_t *compact_strides = step->strides ? NULL : tensor->strides;
    if (unlikely(!shape)) {
        return step->rank == 0;
    }
    int64_t count = 1;
    for (int64_t axis = step->rank - 1; axis >= 0; axis--) {
        int64_t extent = shape[axis];
        if (unlikely(compact_strides && compact_strides[axis] != count && extent != 1)) {
            return false;
        }
        if (unlikely(!take_term(&step->shape[axis], extent, words) ||
                     __builtin_mul_overflow(count, extent, &count))) {
            return false;
        }
    }
    return step->strides ? take_strides(step, tensor, words) : count <= step->max_span;
}

static bool take_tensor_as_pointer(const struct argument_check *step, const tc_tensor *tensor,
                                   int64_t *words)
{
    tc_dtype dtype = step->param->info.dtype;
    return tensor_is_well_formed(tensor) && is_on_device(tensor, words) &&
           (dtype_bits(dtype) == 0 || dtype_equal(dtype, tensor->dtype)) && tensor->data &&
           !tensor_is_empty(tensor) && tensor_is_compact(tensor) &&
           take_address(step, tensor_address(tensor), words);
}

static bool is_small_enough(const struct argument_check *step, const tc_tensor *tensor)
{
    return step->param->is_small && tensor_is_well_formed(tensor) && tensor_is_small(tensor);
}

/* Any parameter but a tensor. `sets` is false if an earlier dimension has set this integer. */
__attribute__((noinline)) static bool take_other(const struct argument_check *step,
                                                 const tc_arg *arg, bool sets, int64_t *words)
{
    if (arg->kind != step->kind) {
        return arg->kind == TC_ARG_TENSOR &&
               (step->is_unbounded_pointer || is_small_enough(step, arg->value.tensor)) &&
               take_tensor_as_pointer(step, arg->value.tensor, words);
    }
    if (arg->kind == TC_ARG_POINTER) {
        return take_address(step, (uintptr_t)arg->value.pointer, words);
    }
    if (arg->kind == TC_ARG_FLOAT) {
        return param_encode_real(step->param, arg->value.real, &words[step->slot]);
    }
    int64_t value = arg->value.integer;
    if (sets) {
        words[step->slot] = value;
    }
    return words[step->slot] == value && value >= step->range.min && value <= step->range.max;
}

static always_inline bool take_f32(const struct argument_check *step, const tc_arg *arg,
                                   int64_t *words)
{
    if (unlikely(arg->kind != TC_ARG_FLOAT || !(fabs(arg->value.real) <= FLT_MAX))) {
        return take_other(step, arg, false, words);
    }
    float narrowed = (float)arg->value.real;
    uint32_t bits;
    memcpy(&bits, &narrowed, sizeof bits);
    words[step->slot] = bits;
    return true;
}

static always_inline bool take_step(const struct argument_check *step, const tc_arg *arg,
                                    int64_t *words)
{
    switch (step->form) {
    case FORM_F32:
        return take_f32(step, arg, words);
    case FORM_TENSOR:
        return take_tensor(step, arg, words);
    case FORM_COMPACT_1:
        return take_compact(step, arg, 1, true, words);
    case FORM_COMPACT_2:
        return take_compact(step, arg, 2, true, words);
    case FORM_COMPACT_3:
        return take_compact(step, arg, 3, true, words);
    case FORM_COMPACT_4:
        return take_compact(step, arg, 4, true, words);
    case FORM_KNOWN_1:
        return take_compact(step, arg, 1, false, words);
    case FORM_KNOWN_2:
        return take_compact(step, arg, 2, false, words);
    case FORM_KNOWN_3:
        return take_compact(step, arg, 3, false, words);
    case FORM_KNOWN_4:
        return take_compact(step, arg, 4, false, words);
    case FORM_OTHER:
        return take_other(step, arg, step->sets_integer, words);
    }
    __builtin_unreachable();
}

/* There is at least one step. */
HOT static enum fast_verdict take_tensors(const struct fast_check *plan, const tc_arg *args,
                                          int64_t *words)
{
    const struct argument_check *step = plan->steps;
    const struct argument_check *end = step + plan->step_count;
    do {
        if (unlikely(!take_step(step, args++, words))) {
            return FAST_UNSURE;
        }
    } while (++step < end);
    return FAST_FITS;
}

static bool has_valid_span(const struct param *param, const int64_t *words)
{
    struct layout layout;
    return layout_of(param, words, &layout) && layout.span > 0 &&
           (!param->is_narrow || layout.span <= INT32_MAX);
}

/* The same, from the terms of a compact tensor if they say all. */
static bool pointer_has_valid_span(const struct fast_check *plan, const struct argument_check *step,
                                   const int64_t *words)
{
    if (step->strides || plan->formula_count > 0 || !plan->takes_tensors) {
        return has_valid_span(step->param, words);
    }
    int64_t count = 1;
    for (const struct term *term = step->shape; term < step->shape + step->rank; term++) {
        int64_t extent;
        if (__builtin_add_overflow(words[term->slot], term->offset, &extent) || extent <= 0 ||
            __builtin_mul_overflow(count, extent, &count)) {
            return false;
        }
    }
    return count <= step->max_span;
}

static bool take_following(const struct signature *signature, const tc_arg *arg, const tc_arg *end,
                           int64_t *words)
{
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        if (symbol->info.is_param) {
            continue;
        }
        if (arg == end || arg->kind != TC_ARG_INT || arg->value.integer < 0 ||
            arg->value.integer > symbol->range.max) {
            return false;
        }
        words[symbol->slot] = arg->value.integer;
        arg++;
    }
    return arg == end;
}

/* A call with a raw pointer for every tensor. */
static bool take_pointers(const struct fast_check *plan, const tc_arg *args, size_t nargs,
                          int64_t *words)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct argument_check *step = &plan->steps[i];
        bool taken = step->kind == TC_ARG_TENSOR
                         ? args[i].kind == TC_ARG_POINTER &&
                               take_address(step, (uintptr_t)args[i].value.pointer, words)
                         : take_other(step, &args[i], true, words);
        if (!taken) {
            return false;
        }
    }
    if (!take_following(plan->signature, args + plan->step_count, args + nargs, words)) {
        return false;
    }
    for (size_t i = 0; plan->has_dynamic_tensor && i < plan->step_count; i++) {
        const struct argument_check *step = &plan->steps[i];
        if (step->param->is_dynamic && !pointer_has_valid_span(plan, step, words)) {
            return false;
        }
    }
    return true;
}

static bool formulas_hold(const struct fast_check *plan, const int64_t *words)
{
    for (size_t i = 0; i < plan->formula_count; i++) {
        int64_t value;
        if (!expr_evaluate(plan->formulas[i].expr, words, &value) ||
            value != words[plan->formulas[i].slot]) {
            return false;
        }
    }
    return true;
}

static bool take_workspace(const struct fast_check *plan, const tc_arg *workspace, int64_t *words)
{
    const struct signature *signature = plan->signature;
    for (size_t i = 0; plan->has_narrow_workspace && i < signature->param_count; i++) {
        if (signature->params[i].is_workspace && !has_valid_span(&signature->params[i], words)) {
            return false;
        }
    }
    struct workspace_need need;
    const void *base = workspace ? workspace->value.pointer : NULL;
    return base && layout_workspace(signature, plan->on_gpu, base, words, &need) &&
           need.bytes <= workspace->size && (uintptr_t)base % need.alignment == 0;
}

static enum fast_verdict check_tail(const struct fast_check *plan, const tc_arg *workspace,
                                    int64_t *words)
{
    const struct signature *signature = plan->signature;
    for (size_t i = 0; i < signature->constraint_count; i++) {
        int64_t holds;
        if (!expr_evaluate(signature->constraints[i].test, words, &holds) || !holds) {
            return plan->takes_symbol_from_stride ? FAST_UNSURE : FAST_BREAKS_CONSTRAINT;
        }
    }
    for (size_t i = 0; i < signature->limits.count; i++) {
        int64_t holds;
        if (!expr_evaluate(signature->limits.items[i].test, words, &holds) || !holds) {
            return FAST_UNSURE;
        }
    }
    return !signature->has_workspace || take_workspace(plan, workspace, words) ? FAST_FITS
                                                                               : FAST_UNSURE;
}

HOT __attribute__((noinline)) static enum fast_verdict
take_any_call(const struct fast_check *plan, const tc_arg *args, size_t nargs, int64_t *words)
{
    if (!args || nargs == 0 || nargs > MAX_CALL_ARGUMENTS) {
        return FAST_UNSURE;
    }
    const tc_arg *workspace = args[nargs - 1].kind == TC_ARG_WORKSPACE ? &args[--nargs] : NULL;
    if (unlikely(nargs < plan->step_count)) {
        return FAST_UNSURE;
    }
    bool is_taken;
    if (plan->first_tensor == plan->step_count || args[plan->first_tensor].kind == TC_ARG_POINTER) {
        is_taken = plan->takes_pointers && take_pointers(plan, args, nargs, words);
    } else {
        is_taken = nargs == plan->step_count && plan->takes_tensors &&
                   take_tensors(plan, args, words) == FAST_FITS && formulas_hold(plan, words);
    }
    return is_taken ? check_tail(plan, workspace, words) : FAST_UNSURE;
}

enum fast_verdict fast_check_rerun(const struct fast_check *plan, const struct fast_check *earlier,
                                   const tc_arg *args, size_t nargs, struct frame *frame)
{
    const tc_arg *workspace = args[nargs - 1].kind == TC_ARG_WORKSPACE ? &args[--nargs] : NULL;
    bool has_taken_same = nargs == plan->step_count && !hash_is_zero(&plan->tensor_checks) &&
                          hash_equal(&plan->tensor_checks, &earlier->tensor_checks) &&
                          args[plan->first_tensor].kind == TC_ARG_TENSOR;
    return has_taken_same ? check_tail(plan, workspace, frame->words) : FAST_UNSURE;
}

HOT enum fast_verdict fast_check_run(const struct fast_check *plan, const tc_arg *args,
                                     size_t nargs, struct frame *frame, tc_device device)
{
    frame->words[SLOT_ZERO] = 0;
    frame->words[SLOT_DEVICE] = (int64_t)load_bytes(&device);
    frame->writes_nothing = false;
    if (plan->is_plain && nargs == plan->step_count && args &&
        args[plan->first_tensor].kind == TC_ARG_TENSOR) {
        return take_tensors(plan, args, frame->words);
    }
    return take_any_call(plan, args, nargs, frame->words);
}
