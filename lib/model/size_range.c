#include "model/size_range.h"

static const struct range any_size = {0, INT64_MAX};

/* It understands only the forms that export writes. Ignoring the others leaves the range wider. */
static void narrow(struct range *values, const struct symbol *symbol, const struct expr *test)
{
    if (test->left->symbol != symbol || test->right->operation != EXPR_NUMBER) {
        return;
    }
    int64_t bound = test->right->number;
    bool is_equal = test->operation == EXPR_EQUAL;
    if ((is_equal || test->operation == EXPR_AT_LEAST) && bound > values->min) {
        values->min = bound;
    }
    if ((is_equal || test->operation == EXPR_AT_MOST) && bound < values->max) {
        values->max = bound;
    }
}

static struct range values_of(const struct signature *signature, size_t position, int axis)
{
    const struct param *param = signature->positional[position];
    struct range values = any_size;
    /* A sub-byte tensor may come packed, with another shape. */
    if (axis >= param->info.ndim || param->info.dtype.bits < 8 || !param->shape[axis]->symbol) {
        return values;
    }
    for (size_t i = 0; i < signature->constraint_count; i++) {
        narrow(&values, param->shape[axis]->symbol, signature->constraints[i].test);
    }
    return values;
}

struct size_range size_range_of(const struct signature *signature)
{
    for (size_t i = 0; signature->constraint_count > 0 && i < signature->positional_count; i++) {
        for (int axis = 0; axis < signature->positional[i]->info.ndim; axis++) {
            struct range values = values_of(signature, i, axis);
            if (values.min > any_size.min || values.max < any_size.max) {
                return (struct size_range){true, i, axis, values};
            }
        }
    }
    return (struct size_range){.is_bounded = false};
}

bool size_range_rules_out(const struct size_range *range, const struct signature *signature)
{
    if (!range->is_bounded || range->position >= signature->positional_count) {
        return false;
    }
    struct range own = values_of(signature, range->position, range->axis);
    return own.max < range->values.min || own.min > range->values.max;
}
