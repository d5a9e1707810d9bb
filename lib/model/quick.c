#include "model/quick.h"

#include <string.h>

#include "model/layout.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* No tensor is this large, and up to it no size in bits overflows. */
#define MAX_SPAN (INT64_C(1) << 50)

/* One dimension, stride or integer: it either sets a word, or must equal a word plus `offset`. */
struct term {
    int64_t offset;
    uint64_t max; /* of the word that it sets; 0 if it compares */
    size_t slot;
};

struct step {
    int64_t kind; /* of the argument */
    size_t slot;
    uint64_t device;         /* the bytes of a tc_device */
    uint64_t rank_and_dtype; /* the bytes of those two adjacent fields of a tc_tensor */
    uintptr_t misalignment;  /* a mask */
    int64_t max_span;
    const struct term *shape;
    const struct term *strides; /* NULL if compact */
    int64_t rank;
    struct range range; /* of an integer */
    bool sets_integer;
    const struct param *param;
};

/* A dimension or stride that is more than a symbol and an offset waits in a spare word. */
struct formula {
    const struct expr *expr;
    size_t slot;
};

struct quick_plan {
    const struct signature *signature;
    struct step *steps;
    size_t step_count;
    size_t first_tensor; /* step_count if there is none */
    struct formula *formulas;
    size_t formula_count;
    bool takes_tensors;  /* they set every symbol */
    bool takes_pointers; /* every static tensor is valid and not empty */
    bool has_tail;       /* formulas, constraints or a workspace */
    bool on_gpu;
};

struct planner {
    struct quick_plan *plan;
    struct arena *arena;
    bool is_set[FRAME_WORDS];
    size_t next_spare_slot;
};

static inline uint64_t load_bytes(const void *address)
{
    uint64_t bytes;
    memcpy(&bytes, address, sizeof bytes);
    return bytes;
}

static uint64_t rank_and_dtype_of(const tc_tensor *tensor)
{
    _Static_assert(offsetof(tc_tensor, dtype) == offsetof(tc_tensor, ndim) + 4, "adjacent");
    return load_bytes((const char *)tensor + offsetof(tc_tensor, ndim));
}

static struct term plan_formula(struct planner *planner, const struct expr *expr)
{
    struct quick_plan *plan = planner->plan;
    struct formula *formulas =
        arena_grow(planner->arena, plan->formulas, plan->formula_count, sizeof *formulas);
    if (!formulas || planner->next_spare_slot == SLOT_ZERO) {
        plan->takes_tensors = false;
        return (struct term){0};
    }
    formulas[plan->formula_count++] = (struct formula){expr, planner->next_spare_slot};
    plan->formulas = formulas;
    return (struct term){.max = INT64_MAX, .slot = planner->next_spare_slot++};
}

static struct term plan_term(struct planner *planner, const struct expr *expr)
{
    static const bool nothing_known[FRAME_WORDS];
    struct linear linear;
    if (!expr_linear(expr, NULL, nothing_known, &linear) || linear.offset < 0 ||
        (linear.unknown && linear.scale != 1)) {
        return plan_formula(planner, expr);
    }
    if (!linear.unknown) {
        return (struct term){.offset = linear.offset, .slot = SLOT_ZERO};
    }
    /* Evaluating more than one operation could overflow on the way. */
    if (expr->depth > 1) {
        return plan_formula(planner, expr);
    }
    struct term term = {.offset = linear.offset, .slot = linear.unknown->slot};
    if (!planner->is_set[term.slot]) {
        planner->is_set[term.slot] = true;
        term.max = (uint64_t)linear.unknown->range.max;
    }
    return term;
}

static void plan_tensor(struct planner *planner, const struct param *param, struct step *step)
{
    size_t rank = (size_t)param->info.ndim;
    struct term *shape = arena_array(planner->arena, 2 * rank, sizeof *shape);
    if (!shape) {
        return;
    }
    struct term *strides = param->strides[0] ? shape + rank : NULL;
    /* In the order in which they run: the last axis first, and the shape before the strides. */
    for (size_t axis = rank; axis-- > 0;) {
        shape[axis] = plan_term(planner, param->shape[axis]);
    }
    for (size_t axis = rank; strides && axis-- > 0;) {
        strides[axis] = plan_term(planner, param->strides[axis]);
    }
    tc_tensor model = {.ndim = param->info.ndim, .dtype = param->info.dtype};
    step->rank_and_dtype = rank_and_dtype_of(&model);
    step->rank = param->info.ndim;
    step->shape = shape;
    step->strides = strides;

    struct layout layout;
    if (!param->is_dynamic && (!layout_of(param, NULL, &layout) || layout.span == 0)) {
        planner->plan->takes_pointers = false;
    }
}

static void plan_step(struct planner *planner, const struct param *param, tc_device device,
                      struct step *step)
{
    static const int64_t kinds[] = {[TC_PARAM_TENSOR] = TC_ARG_TENSOR,
                                    [TC_PARAM_POINTER] = TC_ARG_POINTER,
                                    [TC_PARAM_INT] = TC_ARG_INT,
                                    [TC_PARAM_FLOAT] = TC_ARG_FLOAT};
    *step = (struct step){
        .kind = kinds[param->info.kind],
        .slot = param->slot,
        .device = load_bytes(&device),
        .misalignment = layout_alignment(param, planner->plan->on_gpu) - 1,
        .max_span = param->is_narrow ? INT32_MAX : MAX_SPAN,
        .param = param,
    };
    if (param->info.kind == TC_PARAM_TENSOR) {
        plan_tensor(planner, param, step);
    } else if (param->info.kind == TC_PARAM_INT) {
        step->range = dtype_range(param->info.dtype);
        step->sets_integer = !planner->is_set[param->slot];
        planner->is_set[param->slot] = true;
    }
}

tc_status quick_plan_make(const struct signature *signature, tc_device device, struct arena *arena,
                          const struct quick_plan **plan)
{
    struct quick_plan *made = arena_array(arena, 1, sizeof *made);
    struct step *steps = arena_array(arena, signature->positional_count, sizeof *steps);
    if (!made || !steps) {
        return fail_no_memory();
    }
    *made = (struct quick_plan){
        .signature = signature,
        .steps = steps,
        .step_count = signature->positional_count,
        .first_tensor = signature->positional_count,
        .takes_tensors = true,
        .takes_pointers = true,
        .on_gpu = device.device_type != TC_DEVICE_HOST,
    };
    struct planner planner = {
        .plan = made,
        .arena = arena,
        .next_spare_slot = signature->param_count + signature->symbol_count,
    };
    for (size_t i = 0; i < made->step_count; i++) {
        plan_step(&planner, signature->positional[i], device, &steps[i]);
        if (steps[i].kind == TC_ARG_TENSOR && i < made->first_tensor) {
            made->first_tensor = i;
        }
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        made->takes_tensors &= planner.is_set[signature->symbols[i]->slot];
    }
    made->has_tail =
        made->formula_count > 0 || signature->constraint_count > 0 || signature->has_workspace;
    *plan = made;
    return arena_status(arena);
}

/* Only positive values pass, which leaves empty and broadcast tensors to the full check. */
static inline bool take_term(const struct term *term, int64_t actual, int64_t *words)
{
    if (unlikely(actual <= 0)) {
        return false;
    }
    int64_t value = actual - term->offset;
    if (term->max == 0) {
        return words[term->slot] == value;
    }
    words[term->slot] = value;
    return (uint64_t)value <= term->max;
}

static bool take_strides(const struct step *step, const tc_tensor *tensor, int64_t *words)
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

static inline bool take_address(const struct step *step, uintptr_t address, int64_t *words)
{
    words[step->slot] = (int64_t)address;
    return address != 0 && (address & step->misalignment) == 0;
}

static inline bool take_tensor(const struct step *step, const tc_tensor *tensor, int64_t *words)
{
    if (unlikely(!tensor || rank_and_dtype_of(tensor) != step->rank_and_dtype ||
                 load_bytes(&tensor->device) != step->device || !tensor->data ||
                 !take_address(step, tensor_address(tensor), words))) {
        return false;
    }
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

static bool take_tensor_as_pointer(const struct step *step, const tc_tensor *tensor, int64_t *words)
{
    tc_dtype dtype = step->param->info.dtype;
    return tensor_is_well_formed(tensor) && load_bytes(&tensor->device) == step->device &&
           (dtype_bits(dtype) == 0 || dtype_equal(dtype, tensor->dtype)) && tensor->data &&
           !tensor_is_empty(tensor) && tensor_is_compact(tensor) &&
           take_address(step, tensor_address(tensor), words);
}

/* Any parameter but a tensor. `sets` is false if an earlier dimension has set this integer. */
static bool take_other(const struct step *step, const tc_arg *arg, bool sets, int64_t *words)
{
    if (arg->kind != step->kind) {
        return step->kind == TC_ARG_POINTER && arg->kind == TC_ARG_TENSOR &&
               take_tensor_as_pointer(step, arg->value.tensor, words);
    }
    if (arg->kind == TC_ARG_POINTER) {
        return take_address(step, (uintptr_t)arg->value.pointer, words);
    }
    if (arg->kind == TC_ARG_FLOAT) {
        return dtype_encode_real(step->param->info.dtype, arg->value.real, &words[step->slot]);
    }
    int64_t value = arg->value.integer;
    if (sets) {
        words[step->slot] = value;
    }
    return words[step->slot] == value && value >= step->range.min && value <= step->range.max;
}

static inline bool take_tensors(const struct quick_plan *plan, const tc_arg *args, int64_t *words)
{
    const struct step *end = plan->steps + plan->step_count;
    for (const struct step *step = plan->steps; step < end; step++, args++) {
        bool taken =
            step->kind == TC_ARG_TENSOR
                ? args->kind == TC_ARG_TENSOR && take_tensor(step, args->value.tensor, words)
                : take_other(step, args, step->sets_integer, words);
        if (unlikely(!taken)) {
            return false;
        }
    }
    return true;
}

static bool has_valid_span(const struct param *param, const int64_t *words)
{
    struct layout layout;
    return layout_of(param, words, &layout) && layout.span > 0 &&
           (!param->is_narrow || layout.span <= INT32_MAX);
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
static bool take_pointers(const struct quick_plan *plan, const tc_arg *args, size_t nargs,
                          int64_t *words)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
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
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct param *param = plan->steps[i].param;
        if (param->is_dynamic && !has_valid_span(param, words)) {
            return false;
        }
    }
    return true;
}

static bool formulas_hold(const struct quick_plan *plan, const int64_t *words)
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

static bool take_workspace(const struct quick_plan *plan, const tc_arg *workspace, int64_t *words)
{
    const struct signature *signature = plan->signature;
    for (size_t i = 0; i < signature->param_count; i++) {
        if (signature->params[i].is_workspace && !has_valid_span(&signature->params[i], words)) {
            return false;
        }
    }
    struct workspace_need need;
    const void *base = workspace ? workspace->value.pointer : NULL;
    return base && layout_workspace(signature, plan->on_gpu, base, words, &need) &&
           need.bytes <= workspace->size && (uintptr_t)base % need.alignment == 0;
}

static bool check_tail(const struct quick_plan *plan, const tc_arg *workspace, int64_t *words)
{
    const struct signature *signature = plan->signature;
    for (size_t i = 0; i < signature->constraint_count; i++) {
        int64_t holds;
        if (!expr_evaluate(signature->constraints[i].test, words, &holds) || !holds) {
            return false;
        }
    }
    return !signature->has_workspace || take_workspace(plan, workspace, words);
}

bool quick_match(const struct quick_plan *plan, const tc_arg *args, size_t nargs,
                 struct frame *frame)
{
    int64_t *words = frame->words;
    words[SLOT_ZERO] = 0;
    frame->writes_nothing = false;
    if (unlikely(!args || nargs == 0)) {
        return false;
    }
    const tc_arg *workspace = args[nargs - 1].kind == TC_ARG_WORKSPACE ? &args[--nargs] : NULL;
    if (unlikely(nargs < plan->step_count)) {
        return false;
    }
    if (plan->first_tensor == plan->step_count || args[plan->first_tensor].kind == TC_ARG_POINTER) {
        return plan->takes_pointers && take_pointers(plan, args, nargs, words) &&
               check_tail(plan, workspace, words);
    }
    if (unlikely(nargs != plan->step_count || !plan->takes_tensors ||
                 !take_tensors(plan, args, words))) {
        return false;
    }
    return !plan->has_tail || (formulas_hold(plan, words) && check_tail(plan, workspace, words));
}
