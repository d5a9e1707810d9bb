/* The canonical text of a signature. Ids hash it, so it must never change for the same input. */
#include "model/signature.h"

static const char *text_of(const struct expr *expr, struct arena *arena)
{
    if (!expr) {
        return NULL;
    }
    if (expr->symbol) {
        return expr->symbol->info.name;
    }
    struct text text = {0};
    expr_print(expr, &text);
    return text_finish(&text, arena);
}

static const char *role_word(const struct param *param, bool has_writer)
{
    if (param->is_workspace) {
        return "workspace ";
    }
    if (!param_is_memory(param)) {
        return "";
    }
    switch (param->info.role) {
    case TC_ROLE_OUT:
        return "out ";
    case TC_ROLE_INOUT:
        return "inout ";
    case TC_ROLE_IN:
        return has_writer ? "" : "in ";
    default:
        return has_writer ? "unknown " : "";
    }
}

void signature_print_axes(const char *const axes[], size_t count, struct text *text)
{
    text_add(text, "[");
    for (size_t axis = 0; axis < count; axis++) {
        text_add(text, "%s%s", axis > 0 ? ", " : "", axes[axis]);
    }
    text_add(text, "]");
}

static void print_param(const struct param *param, bool has_writer, struct text *text)
{
    const tc_param_info *info = &param->info;
    text_separate(text, ", ");
    text_add(text, "%s%s%s%s: %s%s", info->is_optional ? "optional " : "",
             info->is_zeroed ? "zeroed " : "", role_word(param, has_writer), info->name,
             dtype_name(info->dtype).text, info->kind == TC_PARAM_POINTER ? "*" : "");
    if (info->kind == TC_PARAM_TENSOR) {
        signature_print_axes(info->shape, (size_t)info->ndim, text);
    }
    if (info->strides[0]) {
        text_add(text, " strides ");
        signature_print_axes(info->strides, (size_t)info->ndim, text);
    }
    if (param->alignment != 0) {
        text_add(text, " align %zu", param->alignment);
    }
    if (param->is_wide) {
        text_add(text, " wide");
    }
}

static void print_where(const struct signature *signature, struct text *text)
{
    const char *separator = text->length > 0 ? " where " : "where ";
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const struct symbol *symbol = signature->symbols[i];
        bool is_implied =
            (symbol->in_shape || symbol->in_strides) && dtype_equal(symbol->info.dtype, TC_I32);
        if (!symbol->info.is_param && !is_implied) {
            text_add(text, "%s%s: %s", separator, symbol->info.name,
                     dtype_name(symbol->info.dtype).text);
            separator = ", ";
        }
    }
    for (size_t i = 0; i < signature->constraint_count; i++) {
        text_add(text, "%s%s", separator, signature->constraints[i].text);
        separator = ", ";
    }
}

tc_status signature_print(struct signature *signature, struct arena *arena)
{
    for (size_t i = 0; i < signature->param_count; i++) {
        struct param *param = &signature->params[i];
        for (int axis = 0; axis < param->info.ndim; axis++) {
            param->info.shape[axis] = text_of(param->shape[axis], arena);
            param->info.strides[axis] = text_of(param->strides[axis], arena);
        }
    }
    for (size_t i = 0; i < signature->constraint_count; i++) {
        signature->constraints[i].text = text_of(signature->constraints[i].test, arena);
    }
    if (arena->failed) {
        return fail_no_memory();
    }

    struct text text = {0};
    bool has_writer = signature_has_writer(signature);
    for (size_t i = 0; i < signature->param_count; i++) {
        print_param(&signature->params[i], has_writer, &text);
    }
    print_where(signature, &text);
    bool is_too_long = text.length > MAX_SIGNATURE_TEXT;
    signature->text = text_finish(&text, arena);
    if (is_too_long) {
        return fail(TC_ERROR_ARGUMENT, "signature: longer than %d bytes in canonical form",
                    MAX_SIGNATURE_TEXT);
    }
    return arena_status(arena);
}
