#include "model/coverage/sweep.h"

#include <string.h>

struct builder {
    struct sweep *sweep;
    struct arena *arena;
    const struct signature *signature;
    struct meanings meanings;
};

static struct token token_for(const char *name)
{
    return (struct token){TOKEN_WORD, name, (int)strnlen(name, MAX_SIGNATURE_TEXT)};
}

static tc_status give(struct builder *builder, const char *name, const struct expr *formula)
{
    const struct signature *signature = builder->signature;
    if (!name) {
        return fail(TC_ERROR_ARGUMENT, "a given symbol has no name");
    }
    struct token token = token_for(name);
    const struct symbol *symbol = signature_find_symbol(signature, token);
    const struct param *param = signature_find_param(signature, token);
    if (!symbol && !param) {
        return fail(TC_ERROR_ARGUMENT, "there is no parameter or symbol %s in (%s)", name,
                    signature->text);
    }
    builder->meanings.of[symbol ? symbol->slot : param->slot] = formula;
    return formula ? TC_OK : fail_no_memory();
}

static bool report_missing(struct symbol *symbol, void *context)
{
    const struct builder *builder = context;
    bool is_missing = !builder->meanings.of[symbol->slot];
    if (is_missing) {
        error_set("%s has no value in (%s); give it one", symbol->info.name,
                  builder->signature->text);
    }
    return is_missing;
}

static tc_status translate(struct builder *builder, const struct expr *expr,
                           const struct expr **formula)
{
    if (expr_any_symbol(expr, report_missing, builder)) {
        return TC_ERROR_ARGUMENT;
    }
    *formula = formula_from(builder->arena, expr, &builder->meanings);
    return *formula ? TC_OK : fail_no_memory();
}

static tc_status add_integer(struct builder *builder, const char *name)
{
    struct sweep *sweep = builder->sweep;
    struct token token = token_for(name);
    struct expr symbol = {EXPR_SYMBOL, .symbol = signature_find_symbol(builder->signature, token)};
    sweep->args[sweep->nargs] = tc_arg_int(0);
    return translate(builder, &symbol, &sweep->swept[sweep->nargs++].integer);
}

static tc_status add_tensor(struct builder *builder, const struct param *param)
{
    static const struct expr one = {.operation = EXPR_NUMBER, .number = 1};
    struct sweep *sweep = builder->sweep;
    struct swept_arg *arg = &sweep->swept[sweep->nargs];
    sweep->args[sweep->nargs++] = tc_arg_tensor(&arg->tensor);
    arg->tensor = (tc_tensor){
        .device = sweep->device,
        .ndim = param->info.ndim,
        .dtype = param->info.dtype.bits == 0 ? TC_U8 : param->info.dtype,
        .shape = arg->layout.shape,
        .strides = param->strides[0] ? arg->layout.strides : NULL,
    };
    if (param->info.kind == TC_PARAM_POINTER) {
        arg->tensor.ndim = 1;
        arg->shape[0] = &one;
        return TC_OK;
    }
    for (int axis = 0; axis < param->info.ndim; axis++) {
        TRY(translate(builder, param->shape[axis], &arg->shape[axis]));
        if (param->strides[axis]) {
            TRY(translate(builder, param->strides[axis], &arg->strides[axis]));
        }
    }
    return TC_OK;
}

static tc_status add_args(struct builder *builder)
{
    const struct signature *signature = builder->signature;
    struct sweep *sweep = builder->sweep;
    tc_status status = TC_OK;
    bool has_tensor = false;
    for (size_t i = 0; status == TC_OK && i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        if (param->info.kind == TC_PARAM_INT) {
            status = add_integer(builder, param->info.name);
        } else if (param->info.kind == TC_PARAM_FLOAT) {
            sweep->args[sweep->nargs++] = tc_arg_float(0);
        } else if (param->info.is_optional && !builder->meanings.of[param->slot]) {
            sweep->args[sweep->nargs++] = tc_arg_none();
        } else {
            status = add_tensor(builder, param);
            has_tensor = true;
        }
    }
    for (size_t i = 0; status == TC_OK && i < signature->symbol_count; i++) {
        if (signature->symbols[i]->info.is_free) {
            status = add_integer(builder, signature->symbols[i]->info.name);
        }
    }
    sweep->args[sweep->nargs++] = tc_arg_workspace(NULL, SIZE_MAX);
    if (status == TC_OK && !has_tensor) {
        return fail(TC_ERROR_ARGUMENT, "(%s) has no tensor to say where a call runs",
                    signature->text);
    }
    return status;
}

tc_status sweep_start(const tc_sweep *request, tc_device device, struct arena *arena,
                      struct sweep *sweep)
{
    struct builder builder = {.sweep = sweep, .arena = arena};
    TRY(signature_parse(request->signature, NULL, arena, &builder.signature));
    size_t most = builder.signature->positional_count + builder.signature->symbol_count + 1;
    *sweep = (struct sweep){
        .request = request,
        .device = device,
        .args = arena_array(arena, most, sizeof *sweep->args),
        .swept = arena_array(arena, most, sizeof *sweep->swept),
    };
    if (!sweep->args || !sweep->swept) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < request->ngiven; i++) {
        const tc_symbol_value *given = &request->given[i];
        TRY(give(&builder, given->name, formula_number(arena, given->value)));
    }
    if (request->symbol) {
        TRY(give(&builder, request->symbol, formula_variable()));
    }
    return add_args(&builder);
}

bool sweep_move(const struct sweep *sweep, size_t index)
{
    const int64_t value = sweep_value(sweep, index);
    for (size_t i = 0; i < sweep->nargs; i++) {
        struct swept_arg *arg = &sweep->swept[i];
        if (arg->integer && !expr_evaluate(arg->integer, &value, &sweep->args[i].value.integer)) {
            return false;
        }
        for (int axis = 0; axis < arg->tensor.ndim; axis++) {
            int64_t *extent = &arg->layout.shape[axis];
            if (!expr_evaluate(arg->shape[axis], &value, extent) || *extent < 0) {
                return false;
            }
            if (arg->strides[axis] &&
                !expr_evaluate(arg->strides[axis], &value, &arg->layout.strides[axis])) {
                return false;
            }
        }
    }
    return true;
}
