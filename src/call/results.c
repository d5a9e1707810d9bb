#include "results.h"

#include <math.h>
#include <stdio.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../data/tensor_view.h"

static const char *show_symbols(const json_t *symbols)
{
    struct text text = {0};
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)symbols, name, value) {
        text_separate(&text, " ");
        text_add(&text, "%s=%" JSON_INTEGER_FORMAT, name, json_integer_value(value));
    }
    return finish(&text);
}

static const char *show_device(const json_t *device)
{
    return processor_label(json_string_value(device));
}

static const char *show_unless_zero(const json_t *count)
{
    json_int_t value = json_integer_value(count);
    return value == 0 ? NULL : format("%" JSON_INTEGER_FORMAT, value);
}

static const struct field call_fields[] = {
    {"name", "name", NULL},
    {"id", "id", NULL},
    {"ran on", "device", show_device},
    {"model", "gpu_model", NULL},
    {"symbols", "symbol_values", show_symbols},
    {0},
};

static const struct field tensor_columns[] = {
    {"TENSOR", "name", NULL},
    {"ROLE", "role", NULL},
    {"TYPE", "type", NULL},
    {"FROM", "from", NULL},
    {"CHANGED", "changed", NULL},
    {"MIN", "min", NULL},
    {"MAX", "max", NULL},
    {"MEAN", "mean", NULL},
    {"NOT FINITE", "not_finite_count", show_unless_zero},
    {"SAVED", "saved", NULL},
    {0},
};

static const char *origin_text(const struct operand *operand)
{
    if (operand->origin == ORIGIN_FILE) {
        return operand->assignment->value;
    }
    return operand->origin == ORIGIN_ZEROS ? "zeros" : "random";
}

static void add_statistics(json_t *row, const tc_shape *shape, void *data)
{
    struct array array;
    struct array_summary summary = {0};
    size_t count = 0;
    /* Statistics of packed bytes or of bare exponents would mislead. */
    bool has_values = shape->dtype.bits >= 8 && shape->dtype.code != DTYPE_F8E8M0;
    if (has_values && tensor_as_array(shape, data, &array) == TC_OK) {
        summary = array_summarise(&array);
        count = array_count(&array);
    }
    bool is_known = summary.finite_count > 0;
    set_real(row, "min", is_known ? summary.min : NAN);
    set_real(row, "max", is_known ? summary.max : NAN);
    set_real(row, "mean", is_known ? summary.mean : NAN);
    set_integer(row, "not_finite_count", (int64_t)(count - summary.finite_count));
}

static json_t *list_tensors(const struct results *results)
{
    const struct plan *plan = &results->call->plan;
    json_t *rows = json_array();
    for (size_t i = 0; i < plan->operand_count; i++) {
        const struct operand *operand = &plan->operands[i];
        if (!operand_has_memory(operand)) {
            continue;
        }
        const struct assignment *output = assignments_find(results->outputs, operand->param->name);
        json_t *row = add_row(rows);
        set_text(row, "name", operand->param->name);
        set_text(row, "role", role_name(operand->param));
        set_text(row, "type", tensor_text(&operand->shape));
        set_text(row, "from", origin_text(operand));
        set_flag(row, "changed", results->changed[i]);
        add_statistics(row, &operand->shape, results->storage->buffers[i].host);
        set_text(row, "saved", output ? output->value : NULL);
    }
    return rows;
}

static json_t *symbol_values(const struct plan *plan)
{
    json_t *values = json_object();
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        set_integer(values, tc_entry_symbol(plan->entry, i)->name, plan->symbol_values[i]);
    }
    return values;
}

void results_print(const struct command *command, const struct results *results)
{
    const tc_entry_info *info = tc_entry_describe(results->call->entry);
    const struct device *gpu = results->processor->gpu;
    json_t *tensors = list_tensors(results);
    json_t *facts = json_object();
    set_text(facts, "name", info->name);
    set_text(facts, "id", info->id);
    set_text(facts, "device", processor_name(gpu ? gpu->ordinal : PROCESSOR_HOST));
    set_text(facts, "gpu_model", gpu ? gpu->model : NULL);
    json_object_set_new(facts, "symbol_values", symbol_values(&results->call->plan));
    json_object_set_new(facts, "tensors", tensors);

    if (command_has(command, &json_option)) {
        print_json(facts);
    } else {
        print_fields(call_fields, facts);
        putchar('\n');
        print_table(tensor_columns, tensors);
    }
    json_decref(facts);
}
