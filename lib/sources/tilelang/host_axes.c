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
        value->read_strides |= (unsigned)*is_stride << axis;
        if (*is_stride || same_token(array, value->shape_variable)) {
            return *is_stride ? &value->strides[axis] : &value->shape[axis];
        }
    }
    return NULL;
}

/*
 * The stride that a temporary holds, if one is at `text`. For a sub-byte tensor that is in bytes,
 * and is then written as `(condval * 2)`.
 */
static const char **find_stride(struct reader *reader, const char *text, const char **rest)
{
    struct lexer lexer = lexer_start("C", text);
    bool is_packed = reader->reading != HOST_READ_AS_FORMERLY && lexer_accept(&lexer, "(");
    const struct local *local = reader_find_local(reader, lexer_take(&lexer));
    if (!local || !local->stride ||
        (is_packed && !(lexer_accept(&lexer, "*") && lexer_take(&lexer).kind == TOKEN_NUMBER &&
                        lexer_accept(&lexer, ")")))) {
        return NULL;
    }
    for (size_t i = 0; is_packed && i < reader->code->value_count; i++) {
        struct host_value *value = &reader->code->values[i];
        for (int axis = 0; axis < TC_MAX_RANK; axis++) {
            value->packed_strides |= (unsigned)(local->stride == &value->strides[axis]) << axis;
        }
    }
    *rest = lexer.token.text;
    return local->stride;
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

/* Two symbols may have one name. The source then reads the second into NAME_1, and so on. */
static void declare_twin(struct reader *reader, struct token type, struct token variable)
{
    const char *name = reader_keep(reader, variable).text;
    const char *mark = strrchr(name, '_');
    const char *stem =
        mark ? arena_substring(reader->scope.arena, name, (size_t)(mark - name)) : NULL;
    if (stem && token_of(mark + 1).kind == TOKEN_NUMBER && variables_has(reader->known, stem)) {
        variables_set(&reader->code->twins, name, token_is(type, "int64_t") ? "int64" : "int32",
                      reader->scope.arena);
        reader_add_local(reader, variable, name, NULL);
    }
}

bool read_axis_assignment(struct reader *reader, struct token type, struct token variable,
                          const char *value)
{
    bool is_stride = false;
    const char *rest = NULL;
    const char **axis = find_axis(reader, value, &is_stride, &rest);
    const char *after_stride = NULL;
    const char **stride = type.kind != TOKEN_END ? find_stride(reader, value, &after_stride) : NULL;
    if (axis && rest[0] == ';' && is_stride) {
        reader_add_local(reader, variable, NULL, axis);
    } else if (axis && rest[0] == ';') {
        if (!reader_resolve(variable, reader)) {
            part_from_namesake(reader, variable);
        }
        if (!reader_resolve(variable, reader) && reader->reading != HOST_READ_AS_FORMERLY) {
            declare_twin(reader, type, variable);
        }
        *axis = reader_resolve(variable, reader);
    } else if (stride) {
        declare_stride(reader, type, variable, stride);
    } else {
        return false;
    }
    return true;
}

/* A stride that must be a product stands on the right: `((m * pitch) == condval_2)`. */
static void read_reversed_check(struct reader *reader, const char *line)
{
    const char *plain = strstr(line, "= condval");
    const char *comparison = plain ? plain : strstr(line, "= (condval");
    const char *rest;
    const char **stride = comparison ? find_stride(reader, comparison + 1, &rest) : NULL;
    if (!stride || *stride) {
        return;
    }
    const char *start = comparison;
    for (int depth = 1; depth > 0 && start > line;) {
        start--;
        depth += (*start == ')') - (*start == '(');
    }
    *stride = c_operand(start + 1, &reader->scope);
}

/* A check compares a dimension or a stride with what it must be. */
static void read_check(struct reader *reader, const char *line)
{
    bool is_stride = false;
    const char *rest = NULL;
    const char *dimension = strstr(line, "((int32_t)((int64_t*)");
    const char **axis = dimension ? find_axis(reader, dimension, &is_stride, &rest) : NULL;
    const char *temporary = strstr(line, "(condval");
    if (temporary) {
        const char **packed = find_stride(reader, temporary, &rest);
        const char **stride = packed ? packed : find_stride(reader, temporary + 1, &rest);
        axis = stride ? stride : axis;
    }
    if (!axis || !(starts_with(rest, "== ") || starts_with(rest, "!= "))) {
        return;
    }
    const char *other_text = rest + strlen("== ");
    const char **other = find_stride(reader, other_text, &rest);
    if (!other && reader->reading != HOST_READ_AS_FORMERLY) {
        other = find_axis(reader, other_text, &is_stride, &rest);
    }
    if (other && !*other) {
        *other = *axis;
    } else if (!*axis) {
        *axis = other ? *other : c_operand(other_text, &reader->scope);
    }
}

void read_axis_check(struct reader *reader, const char *line)
{
    read_check(reader, line);
    read_reversed_check(reader, line);
}
