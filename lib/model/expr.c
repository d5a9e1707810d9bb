#include "model/expr.h"

static inline bool divide(enum operation operation, int64_t a, int64_t b, int64_t *value)
{
    if (b == 0 || (a == INT64_MIN && b == -1)) {
        return false;
    }
    int64_t quotient = a / b;
    int64_t remainder = a % b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
        quotient--;
        remainder += b;
    }
    if (operation == EXPR_MODULO) {
        *value = remainder;
    } else {
        *value = operation == EXPR_CEILDIV && remainder != 0 ? quotient + 1 : quotient;
    }
    return true;
}

static bool relation_holds(enum operation relation, int64_t a, int64_t b)
{
    switch (relation) {
    case EXPR_EQUAL:
        return a == b;
    case EXPR_NOT_EQUAL:
        return a != b;
    case EXPR_LESS:
        return a < b;
    case EXPR_AT_MOST:
        return a <= b;
    case EXPR_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

static inline bool apply(enum operation operation, int64_t a, int64_t b, int64_t *value)
{
    switch (operation) {
    case EXPR_ADD:
        return !__builtin_add_overflow(a, b, value);
    case EXPR_SUBTRACT:
        return !__builtin_sub_overflow(a, b, value);
    case EXPR_MULTIPLY:
        return !__builtin_mul_overflow(a, b, value);
    case EXPR_DIVIDE:
    case EXPR_MODULO:
    case EXPR_CEILDIV:
        return divide(operation, a, b, value);
    case EXPR_MIN:
        *value = a < b ? a : b;
        return true;
    case EXPR_MAX:
        *value = a > b ? a : b;
        return true;
    default:
        *value = relation_holds(operation, a, b);
        return true;
    }
}

bool expr_apply(enum operation operation, int64_t a, int64_t b, int64_t *value)
{
    return apply(operation, a, b, value);
}

HOT struct evaluation expr_evaluate_operation(const struct expr *expr, const int64_t *words)
{
    int64_t a;
    int64_t b;
    int64_t value = 0;
    bool is_valid = expr_evaluate(expr->left, words, &a) && expr_evaluate(expr->right, words, &b) &&
                    apply(expr->operation, a, b, &value);
    return (struct evaluation){value, is_valid};
}

static bool combine(enum operation operation, struct linear a, struct linear b,
                    struct linear *result)
{
    *result = (struct linear){.unknown = a.unknown ? a.unknown : b.unknown};
    if (!apply(operation, a.offset, b.offset, &result->offset)) {
        return false;
    }
    if (!result->unknown) {
        return true;
    }
    bool both_unknown = a.unknown && b.unknown;
    if (operation == EXPR_MULTIPLY && !both_unknown) {
        return a.unknown ? apply(operation, a.scale, b.offset, &result->scale)
                         : apply(operation, b.scale, a.offset, &result->scale);
    }
    bool is_sum = operation == EXPR_ADD || operation == EXPR_SUBTRACT;
    return is_sum && (!both_unknown || a.unknown == b.unknown) &&
           apply(operation, a.scale, b.scale, &result->scale);
}

bool expr_linear(const struct expr *expr, const int64_t *words, const bool *known,
                 struct linear *linear)
{
    if (expr->operation == EXPR_SYMBOL && !known[expr->symbol->slot]) {
        *linear = (struct linear){.unknown = expr->symbol, .scale = 1};
        return true;
    }
    if (expr->operation <= EXPR_SYMBOL) {
        *linear = (struct linear){0};
        return expr_evaluate(expr, words, &linear->offset);
    }
    struct linear a;
    struct linear b;
    return expr_linear(expr->left, words, known, &a) &&
           expr_linear(expr->right, words, known, &b) && combine(expr->operation, a, b, linear);
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    if (a->operation != b->operation || a->number != b->number || a->symbol != b->symbol) {
        return false;
    }
    return !a->left || (expr_equal(a->left, b->left) && expr_equal(a->right, b->right));
}

bool expr_any_symbol(const struct expr *expr, symbol_test test, void *context)
{
    if (expr->operation <= EXPR_SYMBOL) {
        return expr->symbol && test(expr->symbol, context);
    }
    return expr_any_symbol(expr->left, test, context) ||
           expr_any_symbol(expr->right, test, context);
}
