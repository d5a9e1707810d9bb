#include "facts.h"

#include <stdlib.h>

#include "../cli/report.h"
#include "../data/element.h"
#include "abi/program/parts.h"
#include "base/text.h"
#include "entries.h"
#include "params.h"

/* Keeps an object that the library holds as text an object. */
static void set_parsed(json_t *facts, const char *key, const char *text)
{
    json_t *object = parse_json(text);
    json_object_set(facts, key, object ? object : json_null());
}

void facts_add_summary(json_t *facts, const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    set_text(facts, "name", info->name);
    set_text(facts, "id", info->id);
    set_text(facts, "key", info->key);
    set_text(facts, "target", info->target);
    set_text(facts, "signature", info->signature);
    set_parsed(facts, "config", info->config);
    set_flag(facts, "default", info->is_default);
    set_integer(facts, "size", (int64_t)info->binary_size);
    set_nonzero(facts, "created", info->created); /* a bundle records no time */
    set_text(facts, "refusal", info->refusal);
}

static json_t *list_axes(const char *const expressions[], int count)
{
    json_t *axes = json_array();
    for (int axis = 0; axis < count; axis++) {
        json_array_append_new(axes, json_string(expressions[axis]));
    }
    return axes;
}

static const char *kind_name(tc_param_kind kind)
{
    switch (kind) {
    case TC_PARAM_TENSOR:
        return "tensor";
    case TC_PARAM_POINTER:
        return "pointer";
    case TC_PARAM_INT:
        return "int";
    default:
        return "float";
    }
}

static json_t *list_params(const tc_entry *entry)
{
    json_t *rows = json_array();
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        json_t *row = add_row(rows);
        set_text(row, "name", param->name);
        set_text(row, "kind", kind_name(param->kind));
        set_text(row, "role", role_name(param));
        set_text(row, "dtype", dtype_text(param->dtype));
        json_object_set_new(row, "shape",
                            param->kind == TC_PARAM_TENSOR ? list_axes(param->shape, param->ndim)
                                                           : json_null());
        json_object_set_new(row, "strides",
                            param->strides[0] ? list_axes(param->strides, param->ndim)
                                              : json_null());
        set_flag(row, "optional", param->is_optional);
        set_flag(row, "zeroed", param->is_zeroed);
    }
    return rows;
}

static json_t *list_symbols(const tc_entry *entry)
{
    json_t *rows = json_array();
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        const char *follows = symbol->is_free ? "always" : "if no tensor gives it";
        json_t *row = add_row(rows);
        set_text(row, "name", symbol->name);
        set_text(row, "dtype", dtype_text(symbol->dtype));
        set_text(row, "follows", symbol->is_param ? "never" : follows);
    }
    return rows;
}

static json_t *list_measurements(const tc_entry *entry)
{
    json_t *rows = json_array();
    for (size_t i = 0; tc_entry_measurement(entry, i); i++) {
        const tc_measurement_info *measurement = tc_entry_measurement(entry, i);
        json_t *point = json_array();
        for (size_t j = 0; j < measurement->point_size; j++) {
            json_array_append_new(point, json_integer(measurement->point[j]));
        }
        json_t *row = add_row(rows);
        set_text(row, "target", measurement->target);
        set_text(row, "gpu_model", measurement->gpu_model);
        json_object_set_new(row, "point", point);
        set_integer(row, "latency_ns", measurement->latency_ns);
        set_parsed(row, "details", measurement->details);
    }
    return rows;
}

/* Only a program whose function captured tensors has these. */
static void add_weights(json_t *facts, const tc_entry_info *info)
{
    struct bytes file = {0};
    struct arena arena = {0};
    struct parts parts;
    if (entry_read_binary(info, &file) != TC_OK || parts_read(&file, &arena, &parts) != TC_OK) {
        print_message("cannot list the weights of @%.12s: %s", info->id, tc_last_error());
    } else if (parts.weights) {
        set_parsed(facts, "weights", parts.weights);
    }
    free(file.data);
    arena_free(&arena);
}

void facts_add_details(json_t *facts, const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    set_text(facts, "assumed", info->assumed);
    set_text(facts, "abi", info->abi);
    set_text(facts, "launch", info->launch);
    set_text(facts, "cpu", info->cpu);
    set_text(facts, "producer", info->producer);
    set_text(facts, "binary", info->binary_path);
    set_flag(facts, "has_source", info->has_source);
    json_object_set_new(facts, "params", list_params(entry));
    json_object_set_new(facts, "symbols", list_symbols(entry));
    json_object_set_new(facts, "measurements", list_measurements(entry));
    if (same_text(info->abi, "program")) {
        add_weights(facts, info);
    }
}
