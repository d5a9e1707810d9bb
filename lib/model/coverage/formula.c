#include "model/coverage/formula.h"

static const struct expr *new_node(struct arena *arena, struct expr content)
{
    struct expr *node = arena_array(arena, 1, sizeof *node);
    if (node) {
        *node = content;
    }
    return node;
}

const struct expr *formula_number(struct arena *arena, int64_t number)
{
    return new_node(arena, (struct expr){.operation = EXPR_NUMBER, .number = number});
}

const struct expr *formula_variable(void)
{
    static struct symbol symbol = {.slot = 0};
    static const struct expr variable = {.operation = EXPR_SYMBOL, .symbol = &symbol};
    return &variable;
}

const struct expr *formula_join(struct arena *arena, enum operation operation,
                                const struct expr *left, const struct expr *right)
{
    int64_t value;
    if (!left || !right) {
        return NULL;
    }
    if (left->operation == EXPR_NUMBER && right->operation == EXPR_NUMBER &&
        expr_apply(operation, left->number, right->number, &value)) {
        return formula_number(arena, value);
    }
    return new_node(arena, (struct expr){.operation = operation, .left = left, .right = right});
}

const struct expr *formula_from(struct arena *arena, const struct expr *expr,
                                const struct meanings *meanings)
{
    if (expr->operation <= EXPR_SYMBOL) {
        return expr->symbol ? meanings->of[expr->symbol->slot] : expr;
    }
    return formula_join(arena, expr->operation, formula_from(arena, expr->left, meanings),
                        formula_from(arena, expr->right, meanings));
}
