#include "model/fast_check_plan.h"

/* No tensor is this large, and up to it no size in bits overflows. */
#define MAX_SPAN (INT64_C(1) << 50)

struct planner {
    struct fast_check *plan;
    struct arena *arena;
    bool is_set[FRAME_WORDS];
    size_t first_spare_slot;
    size_t next_spare_slot;
};

static struct term plan_formula(struct planner *planner, const struct expr *expr)
{
    struct fast_check *plan = planner->plan;
    struct deferred_check *formulas =
        arena_grow(planner->arena, plan->formulas, plan->formula_count, sizeof *formulas);
    if (!formulas || planner->next_spare_slot == SLOT_ZERO) {
        plan->takes_tensors = false;
        return (struct term){0};
    }
    formulas[plan->formula_count++] = (struct deferred_check){expr, planner->next_spare_slot};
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

static enum form form_of(const struct term *shape, size_t rank, bool is_compact)
{
    if (!is_compact || rank == 0 || rank > MAX_UNROLLED_RANK) {
        return FORM_TENSOR;
    }
    bool sets_a_word = false;
    for (size_t axis = 0; axis < rank; axis++) {
        sets_a_word |= shape[axis].max != 0;
    }
    return (enum form)((sets_a_word ? FORM_COMPACT_1 : FORM_KNOWN_1) + rank - 1);
}

static void plan_tensor(struct planner *planner, const struct param *param,
                        struct argument_check *step)
{
    size_t rank = (size_t)param->info.ndim;
    struct term *shape =
        arena_array(planner->arena, param->strides[0] ? 2 * rank : rank, sizeof *shape);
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
        planner->plan->takes_symbol_from_stride |=
            strides[axis].max != 0 && strides[axis].slot < planner->first_spare_slot;
    }
    tc_tensor model = {.ndim = param->info.ndim, .dtype = param->info.dtype};
    step->rank_and_dtype = rank_and_dtype_of(&model);
    step->form = form_of(shape, rank, !strides);
    step->rank = param->info.ndim;
    step->shape = shape;
    step->strides = strides;

    planner->plan->has_dynamic_tensor |= param->is_dynamic;
    struct layout layout;
    if (!param->is_dynamic && (!layout_of(param, NULL, &layout) || layout.span == 0)) {
        planner->plan->takes_pointers = false;
    }
}

static void plan_step(struct planner *planner, const struct param *param,
                      struct argument_check *step)
{
    static const int64_t kinds[] = {[TC_PARAM_TENSOR] = TC_ARG_TENSOR,
                                    [TC_PARAM_POINTER] = TC_ARG_POINTER,
                                    [TC_PARAM_INT] = TC_ARG_INT,
                                    [TC_PARAM_FLOAT] = TC_ARG_FLOAT};
    *step = (struct argument_check){
        .kind = kinds[param->info.kind],
        .slot = param->slot,
        .misalignment = layout_alignment(param, planner->plan->on_gpu) - 1,
        .max_span = param->is_narrow ? INT32_MAX : MAX_SPAN,
        .is_unbounded_pointer = param->info.kind == TC_PARAM_POINTER && !param->is_small,
        .param = param,
    };
    if (param->info.kind == TC_PARAM_TENSOR) {
        plan_tensor(planner, param, step);
    } else if (param->info.kind == TC_PARAM_INT) {
        step->range = dtype_range(param->info.dtype);
        step->sets_integer = !planner->is_set[param->slot];
        planner->is_set[param->slot] = true;
    } else if (param->info.kind == TC_PARAM_FLOAT && dtype_equal(param->info.dtype, TC_F32)) {
        step->form = FORM_F32;
    }
}

static struct hash hash_more(struct hash hash, const void *data, size_t size)
{
    const struct hash pair[] = {hash, hash_of(data, size)};
    return hash_of(pair, sizeof pair);
}

static struct hash hash_steps(const struct fast_check *plan)
{
    struct hash hash = {0};
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct argument_check *step = &plan->steps[i];
        const tc_dtype dtype = step->param->info.dtype;
        const int64_t facts[] = {step->form,
                                 step->kind,
                                 (int64_t)step->slot,
                                 step->rank,
                                 step->max_span,
                                 (int64_t)step->misalignment,
                                 dtype.code,
                                 dtype.bits,
                                 dtype.lanes,
                                 step->sets_integer,
                                 step->param->is_truncated};
        size_t term_count = (size_t)(step->strides ? 2 * step->rank : step->rank);
        hash = hash_more(hash, facts, sizeof facts);
        hash = hash_more(hash, step->shape, term_count * sizeof *step->shape);
    }
    return hash;
}

tc_status fast_check_make(const struct signature *signature, bool on_gpu, struct arena *arena,
                          const struct fast_check **plan)
{
    struct fast_check *made = arena_array(arena, 1, sizeof *made);
    struct argument_check *steps = arena_array(arena, signature->positional_count, sizeof *steps);
    if (!made || !steps) {
        return fail_no_memory();
    }
    *made = (struct fast_check){
        .signature = signature,
        .steps = steps,
        .step_count = signature->positional_count,
        .first_tensor = signature->positional_count,
        .takes_tensors = true,
        .takes_pointers = true,
        .on_gpu = on_gpu,
    };
    struct planner planner = {
        .plan = made,
        .arena = arena,
        .first_spare_slot = signature->param_count + signature->symbol_count,
        .next_spare_slot = signature->param_count + signature->symbol_count,
    };
    for (size_t i = 0; i < made->step_count; i++) {
        plan_step(&planner, signature->positional[i], &steps[i]);
        if (steps[i].kind == TC_ARG_TENSOR && i < made->first_tensor) {
            made->first_tensor = i;
        }
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        made->takes_tensors &= planner.is_set[signature->symbols[i]->slot];
    }
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        made->has_narrow_workspace |= param->is_workspace && param->is_narrow;
    }
    made->has_tail = made->formula_count > 0 || signature->constraint_count > 0 ||
                     signature->limits.count > 0 || signature->has_workspace;
    made->is_plain =
        made->takes_tensors && made->first_tensor < made->step_count && !made->has_tail;
    if (made->takes_tensors && made->first_tensor < made->step_count && made->formula_count == 0) {
        made->tensor_checks = hash_steps(made);
    }
    *plan = made;
    return arena_status(arena);
}
