#include "sources/tilelang/params.h"

#include <inttypes.h>
#include <string.h>

#include "model/entry.h"
#include "sources/tilelang/pickle.h"

/* Each dimension of a pickle may be the same long graph, which is parsed each time. */
enum { MAX_PICKLED_GRAPH_BYTES = 4 << 20, MAX_DTYPE_LENGTH = 64 };

struct unpickling {
    struct spelling spelling;
    size_t graph_bytes;
};

static tc_status start_params(size_t count, struct arena *arena, struct kernel_params *params)
{
    if (count > MAX_PARAMS) {
        return fail(TC_ERROR_UNSUPPORTED, "it has %zu parameters, over the limit of %d", count,
                    MAX_PARAMS);
    }
    *params =
        (struct kernel_params){arena_array(arena, count, sizeof *params->items), .count = count};
    return params->items ? TC_OK : fail_no_memory();
}

static tc_status start_param(const char *dtype, size_t ndim, struct arena *arena,
                             struct kernel_param *param)
{
    if (ndim > TC_MAX_RANK) {
        return fail(TC_ERROR_UNSUPPORTED, "a tensor has rank %zu, over the limit of %d", ndim,
                    TC_MAX_RANK);
    }
    param->dtype = arena_substring(arena, dtype, strnlen(dtype, MAX_DTYPE_LENGTH));
    param->ndim = ndim;
    return arena_status(arena);
}

static tc_status fail_param(void)
{
    return fail(TC_ERROR_CORRUPT, "a parameter has no dtype or no shape");
}

static tc_status read_json_param(const json_t *graph, const json_t *node, struct spelling *spelling,
                                 struct kernel_param *param)
{
    const char *dtype = graph_string(graph_lookup(graph, node, "dtype"));
    const json_t *shape = graph_lookup(graph, node, "shape");
    if (!dtype || !graph_is_array(shape)) {
        return fail_param();
    }
    TRY(start_param(dtype, graph_length(shape), spelling->arena, param));
    for (size_t axis = 0; axis < param->ndim; axis++) {
        TRY(graph_expression(graph, graph_item(graph, shape, axis), spelling, &param->shape[axis]));
    }
    return TC_OK;
}

tc_status params_from_json(const struct bytes *file, struct arena *arena,
                           struct kernel_params *params)
{
    json_t *graph;
    TRY(json_parse_object(file->data, file->size, &graph));
    const json_t *list = graph_root(graph);
    if (!graph_is_array(list)) {
        list = graph_lookup(graph, list, "params");
    }
    tc_status status = graph_is_array(list)
                           ? start_params(graph_length(list), arena, params)
                           : fail(TC_ERROR_CORRUPT, "it holds no list of parameters");
    struct spelling spelling = {arena, &params->variables, 0};
    for (size_t i = 0; status == TC_OK && i < params->count; i++) {
        status = read_json_param(graph, graph_item(graph, list, i), &spelling, &params->items[i]);
    }
    json_decref(graph);
    return status;
}

/* A string, a global of torch's, or TVM's subclass of string. */
static const char *pickled_dtype(const struct pickle_value *dtype)
{
    if (dtype && dtype->kind == PICKLE_OBJECT) {
        const struct pickle_value *arguments = dtype->items[1];
        dtype = arguments->count > 0 ? arguments->items[0] : NULL;
    }
    return dtype ? dtype->text : NULL;
}

static tc_status read_pickled_dimension(const struct pickle_value *dimension,
                                        struct unpickling *unpickling, const char **text)
{
    struct arena *arena = unpickling->spelling.arena;
    if (dimension->kind == PICKLE_INTEGER) {
        *text = arena_format(arena, "%" PRId64, dimension->integer);
        return arena_status(arena);
    }
    const struct pickle_value *handle = pickle_attribute(dimension, "handle");
    if (!handle || handle->kind != PICKLE_STRING) {
        return fail(TC_ERROR_UNSUPPORTED, "a dimension is neither an integer nor an expression");
    }
    size_t size = strlen(handle->text);
    unpickling->graph_bytes += size;
    if (unpickling->graph_bytes > MAX_PICKLED_GRAPH_BYTES) {
        return fail(TC_ERROR_UNSUPPORTED, "its dimensions have more than %d bytes of JSON in all",
                    MAX_PICKLED_GRAPH_BYTES);
    }
    json_t *graph;
    tc_status status = json_parse_object(handle->text, size, &graph);
    if (status == TC_OK) {
        status = graph_expression(graph, graph_root(graph), &unpickling->spelling, text);
        json_decref(graph);
    }
    return status;
}

static tc_status read_pickled_param(const struct pickle_value *object,
                                    struct unpickling *unpickling, struct kernel_param *param)
{
    const char *dtype = pickled_dtype(pickle_attribute(object, "dtype"));
    const struct pickle_value *shape = pickle_attribute(object, "shape");
    if (!dtype || !shape || shape->kind != PICKLE_SEQUENCE) {
        return fail_param();
    }
    TRY(start_param(dtype, shape->count, unpickling->spelling.arena, param));
    for (size_t axis = 0; axis < param->ndim; axis++) {
        TRY(read_pickled_dimension(shape->items[axis], unpickling, &param->shape[axis]));
    }
    return TC_OK;
}

tc_status params_from_pickle(const struct bytes *file, struct arena *arena,
                             struct kernel_params *params)
{
    const struct pickle_value *list;
    TRY(pickle_parse(file, arena, &list));
    if (list->kind != PICKLE_SEQUENCE) {
        return fail(TC_ERROR_CORRUPT, "it holds no list of parameters");
    }
    tc_status status = start_params(list->count, arena, params);
    struct unpickling unpickling = {.spelling = {arena, &params->variables, 0}};
    for (size_t i = 0; status == TC_OK && i < params->count; i++) {
        status = read_pickled_param(list->items[i], &unpickling, &params->items[i]);
    }
    return status;
}

static bool names_a_param(const struct kernel_params *params, const char *name)
{
    for (size_t i = 0; i < params->count; i++) {
        if (same_text(params->items[i].name, name)) {
            return true;
        }
    }
    return false;
}

bool params_parse_dtype(const char *name, tc_dtype *dtype)
{
    /* In memory it is a float32. */
    if (same_text(name, "tfloat32") || same_text(name, "custom[tfloat32]")) {
        name = "float32";
    }
    return dtype_parse(name, strlen(name), dtype);
}

bool params_is_sub_byte(const struct kernel_param *param)
{
    tc_dtype dtype;
    return params_parse_dtype(param->dtype, &dtype) && dtype_bits(dtype) < 8;
}

static tc_status print_dtype(const char *name, struct text *text)
{
    tc_dtype dtype;
    if (!params_parse_dtype(name, &dtype)) {
        return fail(TC_ERROR_UNSUPPORTED, "it uses the dtype '%s', which signatures lack", name);
    }
    text_add(text, "%s", dtype_name(dtype).text);
    return TC_OK;
}

/* Beside its outputs, a kernel may write any other buffer too. */
static tc_status print_param(const struct kernel_param *param, struct text *text)
{
    const char *role = param->is_output ? "out " : "unknown ";
    text_separate(text, ", ");
    text_add(text, "%s%s%s: ", param->is_optional ? "optional " : "", param->is_memory ? role : "",
             param->name);
    if (same_text(param->dtype, "handle")) {
        text_add(text, "void*");
        return TC_OK;
    }
    tc_status status = print_dtype(param->dtype, text);
    if (param->is_memory) {
        signature_print_axes(param->shape, param->ndim, text);
    }
    if (param->strides[0]) {
        text_add(text, " strides ");
        signature_print_axes(param->strides, param->ndim, text);
    }
    return status;
}

tc_status params_to_signature(const struct kernel_params *params, tc_entry *entry)
{
    struct text text = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < params->count; i++) {
        status = print_param(&params->items[i], &text);
    }
    if (params->scratch_bytes) {
        text_separate(&text, ", ");
        text_add(&text, "workspace " SCRATCH_NAME ": u8[%s] wide", params->scratch_bytes);
    }
    const char *separator = " where ";
    for (size_t i = 0; status == TC_OK && i < params->variables.count; i++) {
        const struct variable *variable = &params->variables.items[i];
        if (!names_a_param(params, variable->name)) {
            text_add(&text, "%s%s: ", separator, variable->name);
            status = print_dtype(variable->dtype, &text);
            separator = ", ";
        }
    }
    if (status == TC_OK) {
        status =
            text.failed ? fail_no_memory() : entry_set_signature(entry, text_view(&text), NULL);
    }
    text_free(&text);
    return status;
}
