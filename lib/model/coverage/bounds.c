#include "model/coverage/bounds.h"

static bool is_point(struct range range)
{
    return range.min == range.max;
}

/* For an operation that is monotonic in each operand, whose extremes lie at the corners. */
static bool bound_by_corners(enum operation operation, struct range a, struct range b,
                             struct range *bounds)
{
    const int64_t corners[][2] = {{a.min, b.min}, {a.min, b.max}, {a.max, b.min}, {a.max, b.max}};
    *bounds = (struct range){.min = INT64_MAX, .max = INT64_MIN};
    for (size_t i = 0; i < sizeof corners / sizeof corners[0]; i++) {
        int64_t value;
        if (!expr_apply(operation, corners[i][0], corners[i][1], &value)) {
            return false;
        }
        bounds->min = value < bounds->min ? value : bounds->min;
        bounds->max = value > bounds->max ? value : bounds->max;
    }
    return true;
}

static bool bound_remainder(struct range a, struct range b, struct range *bounds)
{
    struct range quotient;
    if (b.min <= 0) {
        return false;
    }
    if (is_point(b) && bound_by_corners(EXPR_DIVIDE, a, b, &quotient) && is_point(quotient)) {
        return bound_by_corners(EXPR_MODULO, a, b, bounds);
    }
    *bounds = (struct range){.min = 0, .max = b.max - 1};
    return true;
}

static struct range bound_equality(enum operation relation, struct range a, struct range b)
{
    bool are_apart = a.max < b.min || b.max < a.min;
    if (!are_apart && !(is_point(a) && is_point(b))) {
        return (struct range){.min = 0, .max = 1};
    }
    int64_t holds = are_apart == (relation == EXPR_NOT_EQUAL);
    return (struct range){.min = holds, .max = holds};
}

bool expr_is_multiple(const struct expr *expr, int64_t divisor)
{
    switch (expr->operation) {
    case EXPR_NUMBER:
        return expr->number % divisor == 0;
    case EXPR_MULTIPLY:
        return expr_is_multiple(expr->left, divisor) || expr_is_multiple(expr->right, divisor);
    case EXPR_ADD:
    case EXPR_SUBTRACT:
        return expr_is_multiple(expr->left, divisor) && expr_is_multiple(expr->right, divisor);
    default:
        return divisor == 1;
    }
}

bool expr_bounds(const struct expr *expr, const struct range *symbols, struct range *bounds)
{
    if (expr->operation <= EXPR_SYMBOL) {
        *bounds = expr->symbol ? symbols[expr->symbol->slot]
                               : (struct range){.min = expr->number, .max = expr->number};
        return true;
    }
    struct range a;
    struct range b;
    if (!expr_bounds(expr->left, symbols, &a) || !expr_bounds(expr->right, symbols, &b)) {
        return false;
    }
    switch (expr->operation) {
    case EXPR_MODULO:
        if (is_point(b) && b.min > 0 && expr_is_multiple(expr->left, b.min)) {
            *bounds = (struct range){0};
            return true;
        }
        return bound_remainder(a, b, bounds);
    case EXPR_EQUAL:
    case EXPR_NOT_EQUAL:
        *bounds = bound_equality(expr->operation, a, b);
        return true;
    case EXPR_DIVIDE:
    case EXPR_CEILDIV:
        return (b.min > 0 || b.max < 0) && bound_by_corners(expr->operation, a, b, bounds);
    default:
        return bound_by_corners(expr->operation, a, b, bounds);
    }
}

static bool is_polynomial(const struct expr *expr)
{
    return expr->operation <= EXPR_SYMBOL ||
           (expr->operation <= EXPR_MULTIPLY && is_polynomial(expr->left) &&
            is_polynomial(expr->right));
}

static int64_t least_common_multiple(int64_t a, int64_t b)
{
    int64_t multiple = a;
    while (multiple % b != 0) {
        multiple += a;
    }
    return multiple;
}

int64_t expr_period(const struct expr *expr, int64_t limit)
{
    if (expr->operation <= EXPR_SYMBOL) {
        return expr->operation == EXPR_NUMBER;
    }
    if (expr->operation == EXPR_MODULO && expr->right->operation == EXPR_NUMBER &&
        is_polynomial(expr->left)) {
        int64_t divisor = expr->right->number;
        return divisor > 0 && divisor <= limit ? divisor : 0;
    }
    int64_t left = expr_period(expr->left, limit);
    int64_t right = expr_period(expr->right, limit);
    int64_t period = left > 0 && right > 0 ? least_common_multiple(left, right) : 0;
    return period <= limit ? period : 0;
}
