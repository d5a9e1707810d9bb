/* Turns the calls in a server's record into shapes. */
#include <string.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/template.h"
#include "../data/element.h"
#include "base/json.h"
#include "model/signature.h"
#include "recorded_call.h"
#include "shape_list.h"

enum { RECORD_VERSION = 1, MAX_NAMES_SHOWN = 8 };

struct reading {
    const struct shape_list *list;
    struct shapes *shapes;
    json_t *seen;        /* the text of each call of the name */
    json_t *takers;      /* for each set of inputs, the sets of entries that take its calls */
    json_t *other_names; /* as keys */
    double overflow;
};

/* Whether the strides differ from those that the dimensions alone would give. */
static bool needs_strides(const tc_entry *entry, const int64_t *values)
{
    size_t symbol_count = count_symbols(entry);
    tc_symbol_value *given = allocate(symbol_count + 1, sizeof *given);
    size_t given_count = 0;
    for (size_t i = 0; i < symbol_count; i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        if (symbol->is_param || symbol->is_free || is_in_a_shape(entry, symbol->name)) {
            given[given_count++] = (tc_symbol_value){symbol->name, values[i]};
        }
    }
    tc_shape *shapes = allocate(count_params(entry) + 1, sizeof *shapes);
    int64_t *compact = allocate(symbol_count + 1, sizeof *compact);
    return tc_entry_solve(entry, NULL, given, given_count, shapes, compact) != TC_OK ||
           memcmp(compact, values, symbol_count * sizeof *values) != 0;
}

static void take_symbols(const tc_entry *entry, const int64_t *values, struct shape *shape)
{
    bool has_strides = needs_strides(entry, values);
    for (size_t i = 0; tc_entry_symbol(entry, i); i++) {
        const tc_symbol_info *symbol = tc_entry_symbol(entry, i);
        bool is_unsigned = same_dtype(symbol->dtype, TC_U64);
        if (has_strides || symbol->is_param || symbol->is_free ||
            is_in_a_shape(entry, symbol->name)) {
            shape_set(&shape->inputs, symbol->name,
                      is_unsigned ? format("%llu", (unsigned long long)values[i])
                                  : format("%lld", (long long)values[i]));
        }
    }
}

/* What to fill a tensor with, where the call says more than the signature does; else NULL. */
static const char *filling_of(const tc_param_info *param, const tc_arg *arg)
{
    const char *word = param->role == TC_ROLE_OUT ? "zeros" : "random";
    if (param->kind == TC_PARAM_TENSOR || arg->kind != TC_ARG_TENSOR) {
        return param->is_optional ? word : NULL;
    }
    const tc_tensor *tensor = arg->value.tensor;
    double bits = tensor->dtype.bits * tensor->dtype.lanes;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        bits *= (double)tensor->shape[axis];
    }
    int element_bits = param->dtype.bits == 0 ? CHAR_BIT : param->dtype.bits * param->dtype.lanes;
    return format("%s:%.0f", word, bits / element_bits);
}

/* The shared values say what is in the tensors, but only the call says which are passed. */
static void take_memory(const tc_entry *entry, const struct assignments *shared,
                        struct shape *shape)
{
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        const tc_arg *arg = &shape->call->args[i];
        if (!takes_memory(param) || (param->is_optional && arg->kind == TC_ARG_NONE)) {
            continue;
        }
        const struct assignment *given = assignments_find(shared, param->name);
        const char *value = given ? given->value : filling_of(param, arg);
        if (value) {
            shape_set(&shape->inputs, param->name, value);
        }
    }
}

/* Reals have no say in the choice, so the user may replace one that the check cannot work with. */
static void take_reals(const tc_entry *entry, const struct assignments *shared, struct shape *shape)
{
    for (size_t i = 0; tc_entry_param(entry, i); i++) {
        const tc_param_info *param = tc_entry_param(entry, i);
        if (param->kind != TC_PARAM_FLOAT) {
            continue;
        }
        const json_t *item = json_array_get(shape->call->written, i);
        const char *key = shape->call->args[i].kind == TC_ARG_FLOAT ? "float" : "int";
        const struct assignment *given = assignments_find(shared, param->name);
        shape_set(&shape->inputs, param->name,
                  given ? given->value : value_text(json_object_get(item, key)));
    }
}

/* Calls with the same symbols are one shape, unless they differ in which entries take them. */
static bool is_new(struct reading *reading, struct shape *shape)
{
    const struct entries *entries = reading->list->entries;
    struct text inputs = {0};
    for (size_t i = 0; i < shape->inputs.count; i++) {
        text_add(&inputs, "%s=%s\n", shape->inputs.items[i].name, shape->inputs.items[i].value);
    }
    struct text takers = {0};
    text_add(&takers, "%d:", shape->call->device.device_type);
    for (size_t i = 0; i < entries->count; i++) {
        text_add(&takers, "%d", recorded_call_fits(shape->call, entries->items[i], NULL));
    }
    const char *inputs_key = finish(&inputs);
    const char *takers_key = finish(&takers);
    json_t *known = json_object_get(reading->takers, inputs_key);
    if (known) {
        shape->remark = format("at %s", shape->origin);
    } else {
        known = json_object();
        json_object_set_new_nocheck(reading->takers, inputs_key, known);
    }
    bool was_known = json_object_get(known, takers_key) != NULL;
    set_flag(known, takers_key, true);
    return !was_known;
}

/* A call that nothing takes stays as a shape without inputs, for the report to show. */
static tc_status add_call(struct reading *reading, const struct recorded_call *call,
                          const char *origin)
{
    const struct shape_list *list = reading->list;
    struct shape shape = {.origin = origin, .call = call};
    for (size_t i = 0; i < list->entries->count; i++) {
        const tc_entry *entry = list->entries->items[i];
        int64_t values[MAX_SYMBOLS];
        if (!recorded_call_fits(call, entry, values)) {
            continue;
        }
        take_symbols(entry, values, &shape);
        take_memory(entry, list->shared, &shape);
        if (!is_new(reading, &shape)) {
            return TC_OK;
        }
        take_reals(entry, list->shared, &shape);
        return shapes_add(reading->shapes, &shape);
    }
    shape.remark = format("%s at %s", call->label, origin);
    return shapes_add(reading->shapes, &shape);
}

static tc_status read_line(struct reading *reading, json_t *line, const char *origin)
{
    const char *name = json_get_string(line, "name");
    const json_t *version = json_object_get(line, "record");
    if (json_is_number(version)) {
        reading->overflow += get_number(line, "overflow");
        return json_number_value(version) == RECORD_VERSION
                   ? TC_OK
                   : fail(TC_ERROR_UNSUPPORTED, "%s: the record's version is %s; upgrade tilecache",
                          origin, json_text(version));
    }
    if (!name || !json_is_array(json_object_get(line, "args"))) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s: expected a call, with \"name\" and \"args\", or a \"record\" number",
                    origin);
    }
    if (!same_text(name, reading->list->name)) {
        set_flag(reading->other_names, name, true);
        return TC_OK;
    }
    const char *key = json_hash(json_object_get(line, "args"));
    if (json_object_get(reading->seen, key)) {
        return TC_OK;
    }
    set_flag(reading->seen, key, true);
    struct recorded_call *call = allocate(1, sizeof *call);
    if (recorded_call_read(keep_json(json_incref(line)), call) != TC_OK) {
        return fail_within(TC_ERROR_ARGUMENT, "%s", origin);
    }
    return add_call(reading, call, origin);
}

static const char *list_other_names(const struct reading *reading)
{
    struct text names = {0};
    size_t count = 0;
    const char *name;
    json_t *flag;
    json_object_foreach (reading->other_names, name, flag) {
        if (count++ < MAX_NAMES_SHOWN) {
            text_separate(&names, ", ");
            text_add(&names, "'%s'", name);
        }
    }
    if (count > MAX_NAMES_SHOWN) {
        text_add(&names, " and %zu more", count - MAX_NAMES_SHOWN);
    }
    return finish(&names);
}

static tc_status conclude(const struct reading *reading)
{
    const char *path = reading->list->path;
    if (reading->overflow > 0) {
        shape_list_note(format("%s: a call could not be recorded %.0f times; tune these, reopen "
                               "the cache and record again",
                               path, reading->overflow));
    }
    if (json_object_size(reading->other_names) > 0) {
        shape_list_note(format("%s also has calls of %s", path, list_other_names(reading)));
    }
    return reading->shapes->count > 0
               ? TC_OK
               : fail(TC_ERROR_NO_MATCH, "%s has no call of '%s'", path, reading->list->name);
}

tc_status shape_record_read(const struct shape_list *list, char *text, struct shapes *shapes)
{
    struct reading reading = {list, shapes, new_object(), new_object(), new_object(), 0};
    tc_status status = TC_OK;
    for (size_t number = 1; status == TC_OK && text; number++) {
        const char *content = strsep(&text, "\n");
        if (content[strspn(content, " \t")] == '\0') {
            continue;
        }
        if (strlen(content) > MAX_RECORD_LINE) {
            return fail(TC_ERROR_ARGUMENT, "%s:%zu: the line has more than %d bytes", list->path,
                        number, MAX_RECORD_LINE);
        }
        json_t *line;
        struct json_reading parsing = {.max_depth = MAX_JSON_DEPTH};
        const char *origin = format("%s:%zu", list->path, number);
        status = json_parse_with(&parsing, content, strlen(content), &line) == TC_OK
                     ? read_line(&reading, line, origin)
                     : fail_within(TC_ERROR_ARGUMENT,
                                   "%s: each line of a record is one JSON object", origin);
        json_decref(line);
    }
    return status == TC_OK ? conclude(&reading) : status;
}
