/* A parameter's shape, with each symbol replaced by the input that gives it. */
#include <tilecache/operator.h>

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "model/entry.h"

/* Whether `dimension` is scale * symbol + offset, whatever the other symbols are. */
static bool is_linear_in(const struct expr *dimension, const struct symbol *symbol,
                         struct linear *linear)
{
    static const int64_t words[FRAME_WORDS];
    static const bool known[FRAME_WORDS];
    return expr_linear(dimension, words, known, linear) && linear->unknown == symbol &&
           linear->scale > 0;
}

static bool print_from_shape(const struct param *param, size_t input, const struct symbol *symbol,
                             struct text *text)
{
    /* The last dimension of a sub-byte tensor may be passed packed. */
    int axes = param->info.ndim - (dtype_bits(param->info.dtype) < 8);
    for (int axis = 0; axis < axes && !param->info.is_optional; axis++) {
        struct linear linear;
        if (!is_linear_in(param->shape[axis], symbol, &linear)) {
            continue;
        }
        if (linear.scale == 1 && linear.offset == 0) {
            text_add(text, "inputs[%zu].shape[%d]", input, axis);
        } else {
            text_add(text, "((inputs[%zu].shape[%d] - %" PRId64 ") // %" PRId64 ")", input, axis,
                     linear.offset, linear.scale);
        }
        return true;
    }
    return false;
}

static bool print_origin(const struct signature *signature, const struct symbol *symbol,
                         struct text *text)
{
    size_t input = 0;
    for (size_t i = 0; i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        if (param->info.role == TC_ROLE_OUT) {
            continue;
        }
        if (param->slot == symbol->slot) {
            text_add(text, "inputs[%zu]", input);
            return true;
        }
        if (print_from_shape(param, input, symbol, text)) {
            return true;
        }
        input++;
    }
    return false;
}

static tc_status substitute(const struct signature *signature, const struct expr *expr,
                            struct arena *arena, const struct expr **result)
{
    struct expr *copy = arena_array(arena, 1, sizeof *copy);
    if (!copy) {
        return fail_no_memory();
    }
    *copy = *expr;
    *result = copy;
    if (expr->operation == EXPR_NUMBER) {
        return TC_OK;
    }
    if (expr->operation != EXPR_SYMBOL) {
        TRY(substitute(signature, expr->left, arena, &copy->left));
        return substitute(signature, expr->right, arena, &copy->right);
    }

    copy->symbol = arena_array(arena, 1, sizeof *copy->symbol);
    if (!copy->symbol) {
        return fail_no_memory();
    }
    struct text origin = {0};
    if (!print_origin(signature, expr->symbol, &origin)) {
        return fail(TC_ERROR_NO_MATCH, "no one input gives the symbol %s", expr->symbol->info.name);
    }
    copy->symbol->info.name = arena_string(arena, text_view(&origin));
    tc_status status = origin.failed ? fail_no_memory() : arena_status(arena);
    text_free(&origin);
    return status;
}

static tc_status print_shape(const struct signature *signature, const struct param *param,
                             struct text *text)
{
    struct arena arena = {0};
    tc_status status = TC_OK;
    text_add(text, "[");
    for (int axis = 0; status == TC_OK && axis < param->info.ndim; axis++) {
        const struct expr *dimension;
        status = substitute(signature, param->shape[axis], &arena, &dimension);
        if (status == TC_OK) {
            text_add(text, "%s", axis > 0 ? ", " : "");
            expr_print(dimension, text);
        }
    }
    text_add(text, "]");
    arena_free(&arena);
    return status;
}

tc_status tc_operator_formula(const tc_entry *entry, size_t index, char **formula)
{
    if (!entry || !formula) {
        return fail(TC_ERROR_ARGUMENT, "tc_operator_formula: the entry or the result is NULL");
    }
    *formula = NULL;
    const struct signature *signature = entry->signature;
    if (index >= signature->positional_count ||
        signature->positional[index]->info.kind != TC_PARAM_TENSOR) {
        return fail(TC_ERROR_NO_MATCH, "parameter %zu of (%s) has no shape", index,
                    signature->text);
    }
    struct text text = {0};
    tc_status status = print_shape(signature, signature->positional[index], &text);
    if (status == TC_OK) {
        *formula = text.failed ? NULL : strdup(text_view(&text));
        status = *formula ? TC_OK : fail_no_memory();
    }
    text_free(&text);
    return status;
}
