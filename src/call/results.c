#include "results.h"

#include <stdio.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../data/tensor_view.h"

static const char *show_symbols(const json_t *symbols)
{
    struct text text = {0};
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        text_separate(&text, " ");
        text_add(&text, "%s=%" JSON_INTEGER_FORMAT,
                 json_string_value(json_object_get(symbol, "name")),
                 json_integer_value(json_object_get(symbol, "value")));
    }
    return finish(&text);
}

static const char *show_unless_zero(const json_t *count)
{
    json_int_t value = json_integer_value(count);
    return value == 0 ? NULL : format("%" JSON_INTEGER_FORMAT, value);
}

static const struct field call_fields[] = {
    {"name", "name", NULL},
    {"id", "id", NULL},
    {"ran on", "device", NULL},
    {"symbols", "symbols", show_symbols},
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
    {"NOT FINITE", "not_finite", show_unless_zero},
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
    json_object_set_new(row, "min", is_known ? json_real(summary.min) : json_null());
    json_object_set_new(row, "max", is_known ? json_real(summary.max) : json_null());
    json_object_set_new(row, "mean", is_known ? json_real(summary.mean) : json_null());
    set_integer(row, "not_finite", (int64_t)(count - summary.finite_count));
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

static json_t *list_symbols(const struct plan *plan)
{
    json_t *rows = json_array();
    for (size_t i = 0; tc_entry_symbol(plan->entry, i); i++) {
        json_t *row = add_row(rows);
        set_text(row, "name", tc_entry_symbol(plan->entry, i)->name);
        set_integer(row, "value", plan->symbol_values[i]);
    }
    return rows;
}

void results_print(const struct command *command, const struct results *results)
{
    const tc_entry_info *info = tc_entry_describe(results->call->entry);
    const struct device *gpu = results->processor->gpu;
    json_t *tensors = list_tensors(results);
    json_t *facts = json_object();
    set_text(facts, "name", info->name);
    set_text(facts, "id", info->id);
    set_text(facts, "device", gpu ? format("GPU %d (%s)", gpu->ordinal, gpu->model) : "host");
    json_object_set_new(facts, "symbols", list_symbols(&results->call->plan));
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
