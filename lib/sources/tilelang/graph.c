#include "sources/tilelang/graph.h"

#include <stdlib.h>
#include <string.h>

#include "model/signature.h"

/* The maps that we read have two or three. */
enum { MAX_KEYS_SEARCHED = 256 };

static const struct {
    const char *type;
    const char *opening;
    const char *between;
} operators[] = {
    {"Add", "(", " + "},       {"Sub", "(", " - "},   {"Mul", "(", " * "},
    {"FloorDiv", "(", " // "}, {"Div", "(", " // "},  {"FloorMod", "(", " % "},
    {"Mod", "(", " % "},       {"Min", "min(", ", "}, {"Max", "max(", ", "},
};

struct printer {
    const json_t *graph;
    struct spelling *spelling;
    struct text text;
};

static const char *short_string(const json_t *value)
{
    return json_string_length(value) <= MAX_GRAPH_STRING ? json_string_value(value) : NULL;
}

/* The older dialect writes every number as a string. */
static bool read_integer(const json_t *value, long long *integer)
{
    const char *text = short_string(value);
    if (!text) {
        *integer = json_integer_value(value);
        return json_is_integer(value);
    }
    char *end;
    *integer = strtoll(text, &end, 10);
    return end != text && *end == '\0';
}

static const json_t *follow(const json_t *graph, const json_t *reference)
{
    long long index;
    if (!read_integer(reference, &index) || index < 0) {
        return NULL;
    }
    return json_array_get(json_object_get(graph, "nodes"), (size_t)index);
}

static const json_t *either(const json_t *object, const char *new_key, const char *old_key)
{
    const json_t *value = json_object_get(object, new_key);
    return value ? value : json_object_get(object, old_key);
}

/* Without its namespace, which changes between releases. */
static const char *type_of(const json_t *node)
{
    const char *type = short_string(either(node, "type", "type_key"));
    const char *dot = type ? strrchr(type, '.') : NULL;
    if (dot) {
        return dot + 1;
    }
    return type ? type : "";
}

static const json_t *field(const json_t *node, const char *name)
{
    return json_object_get(either(node, "data", "attrs"), name);
}

const json_t *graph_root(const json_t *graph)
{
    return follow(graph, either(graph, "root_index", "root"));
}

const char *graph_string(const json_t *node)
{
    return short_string(either(node, "data", "repr_str"));
}

bool graph_is_array(const json_t *node)
{
    return same_text(type_of(node), "Array") || same_text(type_of(node), "List");
}

size_t graph_length(const json_t *array)
{
    return json_array_size(json_object_get(array, "data"));
}

const json_t *graph_item(const json_t *graph, const json_t *array, size_t index)
{
    return follow(graph, json_array_get(json_object_get(array, "data"), index));
}

const json_t *graph_lookup(const json_t *graph, const json_t *map, const char *key)
{
    size_t length = same_text(type_of(map), "Map") ? graph_length(map) : 0;
    for (size_t i = 0; i + 1 < length && i / 2 < MAX_KEYS_SEARCHED; i += 2) {
        if (same_text(graph_string(graph_item(graph, map, i)), key)) {
            return graph_item(graph, map, i + 1);
        }
    }
    return NULL;
}

static tc_status print_variable(struct printer *printer, const json_t *node)
{
    const char *spelled = graph_string(follow(printer->graph, field(node, "name")));
    const char *dtype = short_string(field(node, "dtype"));
    if (!spelled) {
        return fail(TC_ERROR_CORRUPT, "a variable has no name, or one of over %d bytes",
                    MAX_GRAPH_STRING);
    }
    const char *name = word_from(spelled, printer->spelling->arena);
    if (!name) {
        return fail_no_memory();
    }
    text_add(&printer->text, "%s", name);
    struct variables *variables = printer->spelling->variables;
    if (variables_has(variables, name)) {
        return TC_OK;
    }
    return variables_set(variables, name, dtype ? dtype : "int32", printer->spelling->arena);
}

static tc_status fail_too_large(void)
{
    return fail(TC_ERROR_UNSUPPORTED,
                "a dimension's expression is too large: over %d deep, or %d bytes long",
                MAX_EXPR_DEPTH, MAX_EXPRESSION_LENGTH);
}

static tc_status print_node(struct printer *printer, const json_t *node, int depth);

static tc_status print_operand(struct printer *printer, const json_t *node, const char *name,
                               int depth)
{
    return print_node(printer, follow(printer->graph, field(node, name)), depth + 1);
}

static tc_status print_operation(struct printer *printer, const json_t *node, int depth)
{
    for (size_t i = 0; i < sizeof operators / sizeof operators[0]; i++) {
        if (same_text(type_of(node), operators[i].type)) {
            text_add(&printer->text, "%s", operators[i].opening);
            tc_status status = print_operand(printer, node, "a", depth);
            text_add(&printer->text, "%s", operators[i].between);
            if (status == TC_OK) {
                status = print_operand(printer, node, "b", depth);
            }
            text_add(&printer->text, ")");
            return status;
        }
    }
    return fail(TC_ERROR_UNSUPPORTED, "a dimension uses '%s', which signatures cannot express",
                type_of(node));
}

static tc_status print_node(struct printer *printer, const json_t *node, int depth)
{
    if (!node) {
        return fail(TC_ERROR_CORRUPT, "a dimension refers to a node that does not exist");
    }
    if (depth > MAX_EXPR_DEPTH || printer->text.length > MAX_EXPRESSION_LENGTH ||
        printer->text.failed) {
        return fail_too_large();
    }
    if (++printer->spelling->node_count > MAX_SPELLED_NODES) {
        return fail(TC_ERROR_UNSUPPORTED, "its dimensions have more than %d nodes in all",
                    MAX_SPELLED_NODES);
    }
    const char *type = type_of(node);
    long long value;
    if ((same_text(type, "int") && read_integer(json_object_get(node, "data"), &value)) ||
        (same_text(type, "IntImm") && read_integer(field(node, "value"), &value))) {
        text_add(&printer->text, "%lld", value);
        return TC_OK;
    }
    if (same_text(type, "Var") || same_text(type, "SizeVar")) {
        return print_variable(printer, node);
    }
    if (same_text(type, "Cast")) {
        return print_operand(printer, node, "value", depth);
    }
    return print_operation(printer, node, depth);
}

tc_status graph_expression(const json_t *graph, const json_t *node, struct spelling *spelling,
                           const char **text)
{
    struct printer printer = {graph, spelling, {0}};
    tc_status status = print_node(&printer, node, 0);
    if (status == TC_OK && printer.text.length > MAX_EXPRESSION_LENGTH) {
        status = fail_too_large();
    }
    *text = text_finish(&printer.text, spelling->arena);
    return spelling->arena->failed ? fail_no_memory() : status;
}
