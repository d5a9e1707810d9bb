#include "model/coverage/conditions.h"

struct derivation {
    const struct signature *variant;
    const struct sweep *sweep;
    struct arena *arena;
    struct conditions *conditions;
    struct meanings meanings;
};

static void require(struct derivation *derivation, const struct expr *formula)
{
    struct conditions *conditions = derivation->conditions;
    bool says_nothing = !formula || (formula->operation == EXPR_NUMBER && formula->number != 0);
    if (!says_nothing && conditions->count < MAX_CONDITIONS) {
        conditions->items[conditions->count++] = formula;
    }
}

static const struct expr *with_number(struct derivation *derivation, const struct expr *left,
                                      enum operation operation, int64_t right)
{
    return formula_join(derivation->arena, operation, left,
                        formula_number(derivation->arena, right));
}

/* The argument for a tensor parameter, if its dimensions are the parameter's own; else NULL. */
static const struct swept_arg *tensor_for(const struct derivation *derivation, size_t index)
{
    const tc_param_info *info = &derivation->variant->positional[index]->info;
    const struct swept_arg *arg = &derivation->sweep->swept[index];
    bool corresponds =
        info->kind == TC_PARAM_TENSOR && derivation->sweep->args[index].kind == TC_ARG_TENSOR &&
        arg->tensor.ndim == info->ndim && dtype_packing(info->dtype, arg->tensor.dtype) == 1;
    return corresponds ? arg : NULL;
}

static void learn_symbol(struct derivation *derivation, const struct expr *dimension,
                         const struct expr *actual)
{
    static const bool nothing_known[FRAME_WORDS];
    struct linear linear;
    if (!expr_linear(dimension, NULL, nothing_known, &linear) || !linear.unknown ||
        linear.scale <= 0 || derivation->meanings.of[linear.unknown->slot]) {
        return;
    }
    if (linear.offset != 0) {
        actual = with_number(derivation, actual, EXPR_SUBTRACT, linear.offset);
    }
    if (linear.scale != 1) {
        const struct expr *rest = with_number(derivation, actual, EXPR_MODULO, linear.scale);
        require(derivation, with_number(derivation, rest, EXPR_EQUAL, 0));
        actual = with_number(derivation, actual, EXPR_DIVIDE, linear.scale);
    }
    derivation->meanings.of[linear.unknown->slot] = actual;
}

static void learn_symbols(struct derivation *derivation, size_t index)
{
    const struct param *param = derivation->variant->positional[index];
    const struct swept_arg *arg = tensor_for(derivation, index);
    if (param->info.kind == TC_PARAM_INT) {
        derivation->meanings.of[param->slot] = derivation->sweep->swept[index].integer;
    }
    for (int axis = 0; arg && axis < param->info.ndim; axis++) {
        learn_symbol(derivation, param->shape[axis], arg->shape[axis]);
    }
}

static void require_shape(struct derivation *derivation, size_t index)
{
    struct arena *arena = derivation->arena;
    const struct param *param = derivation->variant->positional[index];
    const struct swept_arg *arg = tensor_for(derivation, index);
    if (!arg) {
        return;
    }
    const struct expr *elements = formula_number(arena, 1);
    for (int axis = 0; axis < param->info.ndim; axis++) {
        const struct expr *actual = arg->shape[axis];
        const struct expr *wanted = formula_from(arena, param->shape[axis], &derivation->meanings);
        if (wanted && !expr_equal(wanted, actual)) {
            require(derivation, formula_join(arena, EXPR_EQUAL, wanted, actual));
        }
        elements = formula_join(arena, EXPR_MULTIPLY, elements, actual);
    }
    /* If either side is compact, the span is the number of elements. */
    if (param->is_narrow && (!param->strides[0] || !arg->strides[0])) {
        require(derivation, with_number(derivation, elements, EXPR_AT_MOST, INT32_MAX));
    }
}

/* A limit does not count if the launch is skipped, which takes an empty tensor. */
static void require_limits(struct derivation *derivation)
{
    struct arena *arena = derivation->arena;
    const struct signature *variant = derivation->variant;
    const struct expr *least = formula_number(arena, 1);
    for (size_t i = 0; variant->limits.count > 0 && i < variant->positional_count; i++) {
        const struct swept_arg *arg = &derivation->sweep->swept[i];
        for (int axis = 0; axis < arg->tensor.ndim; axis++) {
            least = formula_join(arena, EXPR_MIN, least, arg->shape[axis]);
        }
    }
    const struct expr *has_empty = with_number(derivation, least, EXPR_EQUAL, 0);
    for (size_t i = 0; i < variant->limits.count; i++) {
        const struct expr *test =
            formula_from(arena, variant->limits.items[i].test, &derivation->meanings);
        require(derivation, formula_join(arena, EXPR_MAX, test, has_empty));
    }
}

void conditions_derive(const struct signature *variant, const struct sweep *sweep,
                       struct arena *arena, struct conditions *conditions)
{
    struct derivation derivation = {variant, sweep, arena, .conditions = conditions};
    conditions->count = 0;
    if (variant->positional_count >= sweep->nargs) {
        return;
    }
    for (size_t i = 0; i < variant->positional_count; i++) {
        learn_symbols(&derivation, i);
    }
    for (size_t i = 0; i < variant->constraint_count; i++) {
        const struct expr *test = variant->constraints[i].test;
        require(&derivation, formula_from(arena, test, &derivation.meanings));
    }
    for (size_t i = 0; i < variant->positional_count; i++) {
        require_shape(&derivation, i);
    }
    for (size_t i = 0; i < variant->symbol_count; i++) {
        const struct symbol *symbol = variant->symbols[i];
        const struct expr *value = derivation.meanings.of[symbol->slot];
        require(&derivation, with_number(&derivation, value, EXPR_AT_LEAST, symbol->range.min));
        require(&derivation, with_number(&derivation, value, EXPR_AT_MOST, symbol->range.max));
    }
    require_limits(&derivation);
}
