#include "plan.h"

#include <string.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/number.h"
#include "../data/element.h"
#include "../data/tensor_view.h"

/* The symbols whose values are settled. */
struct givens {
    tc_symbol_value *items;
    size_t count;
};

bool operand_has_memory(const struct operand *operand)
{
    return operand->origin != ORIGIN_LEFT_OUT && operand->origin != ORIGIN_NUMBER;
}

static tc_status check_dtype(const tc_entry *entry, const char *name)
{
    const tc_param_info *tensor = first_tensor(entry);
    tc_dtype dtype;
    TRY(tc_dtype_from_name(name, &dtype));
    return same_dtype(dtype, tensor->dtype)
               ? TC_OK
               : fail(TC_ERROR_NO_MATCH, "%s has dtype %s, not %s", tensor->name,
                      dtype_text(tensor->dtype), dtype_text(dtype));
}

static tc_status check_names(const tc_entry *entry, const struct plan_request *request)
{
    const char *signature = tc_entry_describe(entry)->signature;
    for (size_t i = 0; i < request->inputs->count; i++) {
        const char *name = request->inputs->items[i].name;
        if (names_the_dtype(entry, name)) {
            TRY(check_dtype(entry, request->inputs->items[i].value));
        } else if (!find_param(entry, name, NULL) && !find_symbol(entry, name, NULL)) {
            return fail(TC_ERROR_ARGUMENT, "there is no parameter or symbol %s in (%s)", name,
                        signature);
        }
    }
    for (size_t i = 0; i < request->outputs->count; i++) {
        const char *name = request->outputs->items[i].name;
        const tc_param_info *param = find_param(entry, name, NULL);
        if (!param || !takes_memory(param)) {
            return fail(TC_ERROR_ARGUMENT, "there is no tensor %s to save in (%s)", name,
                        signature);
        }
    }
    return TC_OK;
}

static tc_status take_file(struct operand *operand, struct assignment *assignment)
{
    const struct array *array;
    operand->origin = ORIGIN_FILE;
    tc_status status = assignment_array(assignment, &array);
    if (status != TC_OK) {
        return fail_within(status, "%s", assignment->name);
    }
    status = tensor_from_array(array, operand->param->dtype, &operand->shape);
    if (status != TC_OK) {
        return fail_within(status, "%s: %s", assignment->name, assignment->value);
    }
    return TC_OK;
}

/* `count` is what follows the colon of "zeros:1024", or NULL. */
static tc_status take_count(struct operand *operand, const char *count)
{
    const tc_param_info *param = operand->param;
    if (param->kind == TC_PARAM_TENSOR) {
        return count ? fail(TC_ERROR_ARGUMENT, "%s takes no count; give the symbols of its shape",
                            param->name)
                     : TC_OK;
    }
    tc_shape *shape = &operand->shape;
    *shape = (tc_shape){.dtype = param->dtype.bits == 0 ? TC_U8 : param->dtype, .ndim = 1};
    if (!count || !parse_integer(count, &shape->shape[0]) || shape->shape[0] < 0 ||
        !tensor_make_compact(shape)) {
        return fail(TC_ERROR_ARGUMENT,
                    "the signature does not say how large %s is; give %s=FILE, %s=random:COUNT or "
                    "%s=zeros:COUNT",
                    param->name, param->name, param->name, param->name);
    }
    return TC_OK;
}

static tc_status take_memory(struct operand *operand, struct assignment *assignment, bool is_saved)
{
    const tc_param_info *param = operand->param;
    if (!assignment) {
        if (param->is_optional && !is_saved) {
            return TC_OK;
        }
        operand->origin = param->role == TC_ROLE_OUT ? ORIGIN_ZEROS : ORIGIN_RANDOM;
        return take_count(operand, NULL);
    }
    if (!value_is_made_up(assignment->value)) {
        return take_file(operand, assignment);
    }
    const char *colon = strchr(assignment->value, ':');
    operand->origin = starts_with(assignment->value, "zeros") ? ORIGIN_ZEROS : ORIGIN_RANDOM;
    return take_count(operand, colon ? colon + 1 : NULL);
}

/* Whether a tensor that is passed has the symbol in its shape or strides. */
static bool is_in_use(const struct plan *plan, const char *symbol)
{
    for (size_t i = 0; i < plan->operand_count; i++) {
        const tc_param_info *param = plan->operands[i].param;
        if (operand_has_memory(&plan->operands[i]) &&
            (shape_mentions(param, symbol) || strides_mention(param, symbol))) {
            return true;
        }
    }
    return false;
}

static tc_status take_operands(struct plan *plan, const struct plan_request *request)
{
    for (size_t i = 0; i < plan->operand_count; i++) {
        struct operand *operand = &plan->operands[i];
        const tc_param_info *param = tc_entry_param(plan->entry, i);
        struct assignment *assignment = assignments_find(request->inputs, param->name);
        *operand = (struct operand){.param = param, .assignment = assignment};
        if (takes_memory(param)) {
            bool is_saved = assignments_find(request->outputs, param->name) != NULL;
            TRY(take_memory(operand, assignment, is_saved));
        } else {
            operand->origin = ORIGIN_NUMBER;
        }
    }
    return TC_OK;
}

/* A number has no default, since a made-up one would pass for a result. */
static tc_status check_numbers_given(const struct plan *plan)
{
    struct text missing = {0};
    for (size_t i = 0; i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        if (operand->origin == ORIGIN_NUMBER && !operand->assignment &&
            !is_in_use(plan, operand->param->name)) {
            text_separate(&missing, " ");
            text_add(&missing, "%s=NUMBER", operand->param->name);
        }
    }
    const char *words = finish(&missing);
    return *words == '\0' ? TC_OK : fail(TC_ERROR_ARGUMENT, "a value is missing; give %s", words);
}

static void add_given(struct givens *givens, const char *name, int64_t value)
{
    givens->items = grow(givens->items, givens->count, sizeof *givens->items);
    givens->items[givens->count++] = (tc_symbol_value){name, value};
}

static tc_status take_symbols(const struct plan *plan, const struct assignments *inputs,
                              struct givens *givens)
{
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(plan->entry, i);
        const struct assignment *assignment = assignments_find(inputs, symbol->name);
        if (assignment) {
            int64_t value = 0;
            tc_status status = assignment_integer(assignment, symbol->dtype, &value);
            if (status != TC_OK) {
                return status;
            }
            add_given(givens, symbol->name, value);
        } else if (!symbol->is_free && !is_in_use(plan, symbol->name)) {
            add_given(givens, symbol->name, 0); /* as a launch has it for what is left out */
        }
    }
    return TC_OK;
}

static tc_arg tensor_arg(struct operand *operand, tc_device device)
{
    const tc_shape *shape = &operand->shape;
    operand->tensor = (tc_tensor){
        .device = device,
        .ndim = shape->ndim,
        .dtype = shape->dtype,
        .shape = shape->shape,
        .strides = shape->strides,
    };
    return tc_arg_tensor(&operand->tensor);
}

/*
 * Solves twice. The files give the dimensions; their strides say nothing, because we copy them
 * into whatever layout the signature wants. The dimensions alone then give that layout.
 */
static tc_status solve(struct plan *plan, struct givens *givens, tc_device device)
{
    const tc_entry *entry = plan->entry;
    tc_shape *shapes = allocate(plan->operand_count, sizeof *shapes);
    tc_arg *files = allocate(plan->operand_count, sizeof *files);
    for (size_t i = 0; i < plan->operand_count; i++) {
        struct operand *operand = &plan->operands[i];
        files[i] = operand->origin == ORIGIN_FILE ? tensor_arg(operand, device) : tc_arg_none();
    }
    TRY(tc_entry_solve(entry, files, givens->items, givens->count, shapes, plan->symbol_values));
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const char *name = tc_entry_symbol(entry, i)->name;
        if (is_in_a_shape(entry, name)) {
            add_given(givens, name, plan->symbol_values[i]);
        }
    }
    TRY(tc_entry_solve(entry, NULL, givens->items, givens->count, shapes, plan->symbol_values));
    for (size_t i = 0; i < plan->operand_count; i++) {
        if (plan->operands[i].param->kind == TC_PARAM_TENSOR) {
            plan->operands[i].shape = shapes[i];
        }
    }
    return TC_OK;
}

static tc_status make_arg(const struct plan *plan, struct operand *operand, tc_device device,
                          tc_arg *arg)
{
    size_t index;
    if (operand->origin == ORIGIN_LEFT_OUT) {
        *arg = tc_arg_none();
    } else if (operand_has_memory(operand)) {
        *arg = tensor_arg(operand, device);
    } else if (find_symbol(plan->entry, operand->param->name, &index)) {
        *arg = tc_arg_int(plan->symbol_values[index]);
    } else {
        *arg = tc_arg_float(0);
        return assignment_real(operand->assignment, &arg->value.real);
    }
    return TC_OK;
}

static tc_status make_args(struct plan *plan, tc_device device)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < plan->operand_count; i++) {
        status = make_arg(plan, &plan->operands[i], device, &plan->args[plan->arg_count++]);
    }
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        if (tc_entry_symbol(plan->entry, i)->is_free) {
            plan->args[plan->arg_count++] = tc_arg_int(plan->symbol_values[i]);
        }
    }
    plan->args[plan->arg_count++] = tc_arg_workspace(NULL, SIZE_MAX);
    return status;
}

tc_status plan_make(const tc_entry *entry, const struct plan_request *request, struct plan *plan)
{
    size_t param_count = count_params(entry);
    size_t symbol_count = count_symbols(entry);
    *plan = (struct plan){
        .entry = entry,
        .operands = allocate(param_count, sizeof *plan->operands),
        .operand_count = param_count,
        .symbol_values = allocate(symbol_count, sizeof *plan->symbol_values),
        .args = allocate(param_count + symbol_count + 1, sizeof *plan->args),
    };
    struct givens givens = {0};
    TRY(check_names(entry, request));
    TRY(take_operands(plan, request));
    TRY(check_numbers_given(plan));
    TRY(take_symbols(plan, request->inputs, &givens));
    TRY(solve(plan, &givens, request->device));
    return make_args(plan, request->device);
}
