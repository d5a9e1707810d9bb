/* Checks a parsed signature and works out what follows from it. */
#include "model/binding.h"
#include "model/signature.h"

struct symbol_list {
    struct symbol **items;
    size_t count;
};

static const char *contradiction_in(const struct param *param)
{
    const tc_param_info *info = &param->info;
    bool is_compact_tensor = info->kind == TC_PARAM_TENSOR && !param->strides[0];
    if (!param_is_memory(param)) {
        bool is_marked = param_is_written(param) || info->is_optional || info->is_zeroed ||
                         param->is_workspace || param->alignment != 0 || param->is_wide;
        return is_marked ? "is a scalar, which can only be a plain input; did you mean a tensor?"
                         : NULL;
    }
    if (param->is_workspace && (param->role_is_stated || info->is_optional)) {
        return "is a workspace, which has no role and cannot be optional";
    }
    if (info->is_zeroed && !param->is_workspace && info->role != TC_ROLE_OUT) {
        return "is zeroed, so it must be marked 'out' or 'workspace'";
    }
    if ((param->is_workspace || info->is_zeroed) && !is_compact_tensor) {
        return "is zeroed or a workspace, so it needs a shape and cannot have strides";
    }
    for (int axis = 0; axis < info->ndim; axis++) {
        if (param->shape[axis]->number < 0 ||
            (param->strides[axis] && param->strides[axis]->number < 0)) {
            return "has a negative dimension or stride; use a symbol for one that varies";
        }
    }
    return NULL;
}

static size_t count_final_outputs(const struct signature *signature)
{
    size_t count = 0;
    for (size_t i = 0; i < signature->positional_count; i++) {
        const tc_param_info *param = &signature->positional[i]->info;
        if (param->role == TC_ROLE_OUT && param->kind == TC_PARAM_TENSOR) {
            count++;
        } else if (count > 0 || param->role == TC_ROLE_OUT || param->role == TC_ROLE_UNKNOWN) {
            return 0;
        }
    }
    return count;
}

static bool has_same_size(const struct param *a, const struct param *b)
{
    bool is_same = dtype_equal(a->info.dtype, b->info.dtype) && a->info.ndim == b->info.ndim;
    for (int axis = 0; is_same && axis < a->info.ndim; axis++) {
        is_same = expr_equal(a->shape[axis], b->shape[axis]);
    }
    return is_same;
}

static tc_status settle_params(struct signature *signature, struct arena *arena)
{
    signature->positional = arena_array(arena, signature->param_count, sizeof(struct param *));
    if (!signature->positional) {
        return fail_no_memory();
    }
    tc_role unstated = signature_has_writer(signature) ? TC_ROLE_IN : TC_ROLE_UNKNOWN;
    const struct param *previous_workspace = NULL;
    for (size_t i = 0; i < signature->param_count; i++) {
        struct param *param = &signature->params[i];
        const char *contradiction = contradiction_in(param);
        if (contradiction) {
            return fail(TC_ERROR_ARGUMENT, "signature: %s %s", param->info.name, contradiction);
        }
        if (!param_is_memory(param) || param->is_workspace) {
            param->info.role = TC_ROLE_IN;
        } else if (!param->role_is_stated) {
            param->info.role = unstated;
        }
        if (param->is_workspace) {
            param->repeats_size = previous_workspace && has_same_size(previous_workspace, param);
            previous_workspace = param;
        } else {
            signature->positional[signature->positional_count++] = param;
        }
        signature->has_workspace |= param->is_workspace;
        signature->has_zeroed |= param->info.is_zeroed != 0;
    }
    signature->final_output_count = count_final_outputs(signature);
    return TC_OK;
}

static bool list_symbol(struct symbol *symbol, void *context)
{
    struct symbol_list *list = context;
    if (!symbol->is_listed) {
        symbol->is_listed = true;
        list->items[list->count++] = symbol;
    }
    return false;
}

static bool list_shape_symbol(struct symbol *symbol, void *list)
{
    symbol->in_shape = true;
    return list_symbol(symbol, list);
}

static bool list_stride_symbol(struct symbol *symbol, void *list)
{
    symbol->in_strides = true;
    return list_symbol(symbol, list);
}

enum pass { WHOLE_DIMENSIONS, OTHER_DIMENSIONS, WHOLE_STRIDES, OTHER_STRIDES };

static void list_axis(const struct param *param, int axis, enum pass pass, struct symbol_list *list)
{
    const struct expr *extent = param->shape[axis];
    const struct expr *stride = param->strides[axis];
    if (pass == WHOLE_DIMENSIONS && extent->symbol) {
        extent->symbol->is_dimension = true;
        list_shape_symbol(extent->symbol, list);
    } else if (pass == OTHER_DIMENSIONS) {
        expr_any_symbol(extent, list_shape_symbol, list);
    } else if (pass == WHOLE_STRIDES && stride && stride->symbol) {
        stride->symbol->is_stride = true;
        list_stride_symbol(stride->symbol, list);
    } else if (pass == OTHER_STRIDES && stride) {
        expr_any_symbol(stride, list_stride_symbol, list);
    }
}

static tc_status tie_symbols_to_params(struct signature *signature)
{
    for (size_t i = 0; i < signature->symbol_count; i++) {
        struct symbol *symbol = signature->symbols[i];
        const struct param *param = signature_find_param(signature, token_of(symbol->info.name));
        if (!param) {
            continue;
        }
        if (param->info.kind != TC_PARAM_INT) {
            return fail(TC_ERROR_ARGUMENT,
                        "signature: %s is used as a symbol, but is not an integer parameter",
                        symbol->info.name);
        }
        if (symbol->is_declared && !dtype_equal(symbol->info.dtype, param->info.dtype)) {
            return fail(TC_ERROR_ARGUMENT, "signature: %s has two types", symbol->info.name);
        }
        symbol->info.dtype = param->info.dtype;
        symbol->info.is_param = true;
        symbol->slot = param->slot;
    }
    return TC_OK;
}

static tc_status order_symbols(struct signature *signature, struct arena *arena)
{
    struct symbol_list list = {
        .items = arena_array(arena, signature->symbol_count, sizeof(struct symbol *))};
    if (!list.items) {
        return fail_no_memory();
    }
    for (enum pass pass = WHOLE_DIMENSIONS; pass <= OTHER_STRIDES; pass++) {
        for (size_t i = 0; i < signature->param_count; i++) {
            for (int axis = 0; axis < signature->params[i].info.ndim; axis++) {
                list_axis(&signature->params[i], axis, pass, &list);
            }
        }
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        if (signature->symbols[i]->info.is_param || signature->symbols[i]->is_declared) {
            list_symbol(signature->symbols[i], &list);
        }
    }
    signature->symbols = list.items;
    signature->symbol_count = list.count;

    size_t next_slot = signature->param_count;
    for (size_t i = 0; i < list.count; i++) {
        struct symbol *symbol = list.items[i];
        symbol->range = dtype_range(symbol->info.dtype);
        if (!symbol->info.is_param) {
            symbol->slot = next_slot++;
            symbol->range.min = 0;
        }
    }
    return TC_OK;
}

static bool report_unlisted(struct symbol *symbol, void *context)
{
    (void)context;
    if (!symbol->is_listed) {
        error_set("signature: a constraint uses %s, which no parameter mentions; if it is meant to "
                  "follow the parameters, declare it with '%s: i32'",
                  symbol->info.name, symbol->info.name);
    }
    return !symbol->is_listed;
}

static bool is_only_in_strides(struct symbol *symbol, void *context)
{
    (void)context;
    return symbol_is_only_in_strides(symbol);
}

static tc_status settle_constraints(struct signature *signature)
{
    for (size_t i = 0; i < signature->constraint_count; i++) {
        struct constraint *constraint = &signature->constraints[i];
        if (expr_any_symbol(constraint->test, report_unlisted, NULL)) {
            return TC_ERROR_ARGUMENT;
        }
        constraint->is_about_strides = expr_any_symbol(constraint->test, is_only_in_strides, NULL);
    }
    return TC_OK;
}

static bool is_at_least_bits(struct symbol *symbol, void *bits)
{
    return symbol->info.dtype.bits >= *(const int *)bits;
}

static void settle_index_widths(struct signature *signature)
{
    int any_width = 0;
    int wide = 64;
    for (size_t i = 0; i < signature->param_count; i++) {
        struct param *param = &signature->params[i];
        param->is_dynamic = param_any_symbol(param, is_at_least_bits, &any_width);
        param->is_narrow = param->is_dynamic && !param->is_wide &&
                           !param_any_symbol(param, is_at_least_bits, &wide);
    }
}

/* Solves a made-up call that has every tensor, and sees which symbols stay open. */
static void find_free_symbols(struct signature *signature)
{
    static const int64_t shape[TC_MAX_RANK] = {64, 64, 64, 64, 64, 64, 64, 64};
    struct frame frame;
    struct binding binding;
    binding_start(&binding, signature, &frame);
    tc_tensor tensors[TC_MAX_RANK + 1];
    for (size_t i = 0; i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        int32_t ndim = param->info.ndim;
        if (param->info.kind == TC_PARAM_INT) {
            binding_set(&binding, param->slot, shape[0]);
        } else if (param->info.kind == TC_PARAM_TENSOR) {
            tensors[ndim] = (tc_tensor){.ndim = ndim, .shape = shape};
            binding.inputs[param->slot] = (struct input){INPUT_TENSOR, 1, &tensors[ndim]};
        }
    }
    binding_solve(&binding, TRUST_IDLE_STRIDES);
    for (size_t i = 0; i < signature->symbol_count; i++) {
        signature->symbols[i]->info.is_free = !binding.known[signature->symbols[i]->slot];
    }
}

tc_status signature_analyse(struct signature *signature, struct arena *arena)
{
    TRY(settle_params(signature, arena));
    TRY(tie_symbols_to_params(signature));
    TRY(order_symbols(signature, arena));
    TRY(settle_constraints(signature));
    settle_index_widths(signature);
    find_free_symbols(signature);
    return TC_OK;
}
