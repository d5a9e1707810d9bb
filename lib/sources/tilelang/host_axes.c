/* The lines of a host source that read and check dimensions and strides. */
#include <string.h>

#include "sources/tilelang/host_reader.h"

/* Takes `((int32_t)((int64_t*)ARRAY)[AXIS])` at `text`. Returns where its meaning is kept. */
static const char **find_axis(struct reader *reader, const char *text, bool *is_stride,
                              const char **rest)
{
    struct lexer lexer = lexer_start("C", text);
    bool is_narrowed = starts_with(text, "((int32_t)");
    const char *array_text = text_after(text, "(int64_t*)");
    if (!array_text || array_text - text > (ptrdiff_t)strlen("((int32_t)((int64_t*)")) {
        return NULL;
    }
    lexer.token = token_of(array_text);
    struct token array = lexer_take(&lexer);
    int64_t axis = 0;
    if (!lexer_accept(&lexer, ")") || !lexer_accept(&lexer, "[") ||
        lexer.token.kind != TOKEN_NUMBER || lexer_take_number(&lexer, &axis) != TC_OK ||
        axis >= TC_MAX_RANK || !lexer_accept(&lexer, "]") ||
        (is_narrowed && !lexer_accept(&lexer, ")"))) {
        return NULL;
    }
    *rest = lexer.token.text;
    for (size_t i = 0; i < reader->code->value_count; i++) {
        struct host_value *value = &reader->code->values[i];
        *is_stride = same_token(array, value->strides_variable);
        if (*is_stride || same_token(array, value->shape_variable)) {
            return *is_stride ? &value->strides[axis] : &value->shape[axis];
        }
    }
    return NULL;
}

static void declare_stride(struct reader *reader, struct token type, struct token variable,
                           const char **stride)
{
    const char *name = reader_resolve(variable, reader);
    if (!name) {
        name = reader_keep(reader, variable).text;
        variables_set(&reader->code->stride_variables, name,
                      token_is(type, "int64_t") ? "int64" : "int32", reader->scope.arena);
        reader_add_local(reader, variable, name, NULL);
    }
    *stride = name;
}

/*
 * Had a symbol been the scalar parameter of its name, its dimension would be checked. If that is
 * read into NAME_1 instead, the two are different things, and the scalar must be called otherwise.
 */
static void part_from_namesake(struct reader *reader, struct token variable)
{
    for (size_t i = 0; i < reader->code->argument_count; i++) {
        struct host_value *scalar = &reader->code->values[i];
        const char *symbol = scalar->name;
        size_t length = strlen(symbol);
        if (!scalar->is_memory && variables_has(reader->known, symbol) &&
            starts_with(variable.text, symbol) &&
            token_is(token_of(variable.text + length), "_1")) {
            reader_add_local(reader, variable, symbol, NULL);
            scalar->name = reader_spare_name(reader, symbol);
        }
    }
}

bool read_axis_assignment(struct reader *reader, struct token type, struct token variable,
                          const char *value)
{
    bool is_stride = false;
    const char *rest = NULL;
    const char **axis = find_axis(reader, value, &is_stride, &rest);
    const struct local *source = reader_find_local(reader, token_of(value));
    if (axis && rest[0] == ';' && is_stride) {
        reader_add_local(reader, variable, NULL, axis);
    } else if (axis && rest[0] == ';') {
        if (!reader_resolve(variable, reader)) {
            part_from_namesake(reader, variable);
        }
        *axis = reader_resolve(variable, reader);
    } else if (type.kind != TOKEN_END && source && source->stride) {
        declare_stride(reader, type, variable, source->stride);
    } else {
        return false;
    }
    return true;
}

/* A stride that must be a product stands on the right: `((m * pitch) == condval_2)`. */
static void read_reversed_check(struct reader *reader, const char *line)
{
    const char *comparison = strstr(line, "= condval");
    const struct local *local =
        comparison ? reader_find_local(reader, token_of(comparison + 1)) : NULL;
    if (!local || !local->stride || *local->stride) {
        return;
    }
    const char *start = comparison;
    for (int depth = 1; depth > 0 && start > line;) {
        start--;
        depth += (*start == ')') - (*start == '(');
    }
    *local->stride = c_operand(start + 1, &reader->scope);
}

/* A check compares a dimension or a stride with what it must be. */
static void read_check(struct reader *reader, const char *line)
{
    bool is_stride = false;
    const char *rest = NULL;
    const char *dimension = strstr(line, "((int32_t)((int64_t*)");
    const char **axis = dimension ? find_axis(reader, dimension, &is_stride, &rest) : NULL;
    const char *temporary = strstr(line, "(condval");
    const struct local *local =
        temporary ? reader_find_local(reader, token_of(temporary + 1)) : NULL;
    if (local && local->stride) {
        axis = local->stride;
        rest = token_of(temporary + 1 + local->name.length).text;
    }
    if (!axis || !(starts_with(rest, "== ") || starts_with(rest, "!= "))) {
        return;
    }
    const struct local *other = reader_find_local(reader, token_of(rest + 3));
    if (!*axis) {
        *axis = c_operand(rest + 3, &reader->scope);
    } else if (other && other->stride && !*other->stride) {
        *other->stride = *axis;
    }
}

void read_axis_check(struct reader *reader, const char *line)
{
    read_check(reader, line);
    read_reversed_check(reader, line);
}
