/*
 * The source is generated, with one statement on each line, but its form is no interface. So a line
 * that is not understood is passed over. That is safe, because the code checks every call itself.
 */
#include "sources/tilelang/host_code.h"

#include <stdlib.h>
#include <string.h>

#include "sources/tilelang/c_expression.h"

#define HANDLE_SUFFIX "_handle"

enum { MAX_LINE = 4096, REMEMBERED_LOCALS = 256 };

/* A C variable that holds an expression of ours, or a stride. */
struct local {
    struct token name;
    const char *meaning;
    const char **stride;
};

struct reader {
    struct host_code *code;
    const struct variables *known;
    struct c_scope scope;
    struct local locals[REMEMBERED_LOCALS]; /* the latest ones */
    size_t local_count;
    struct host_value *newest_argument;    /* until its kind is known */
    struct host_value *checked;            /* by the latest condition */
    const char *result_shape[TC_MAX_RANK]; /* of the one being set up */
    int result_ndim;
    char line[MAX_LINE];
};

static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

static bool same_token(struct token a, struct token b)
{
    return a.length == b.length && a.length > 0 && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

/* A copy, since the line will be overwritten. */
static struct token keep(struct reader *reader, struct token token)
{
    const char *copy = arena_substring(reader->scope.arena, token.text, (size_t)token.length);
    return token_of(copy ? copy : "");
}

static struct local *find_local(struct reader *reader, struct token name)
{
    for (size_t age = 1; age <= reader->local_count && age <= REMEMBERED_LOCALS; age++) {
        struct local *local = &reader->locals[(reader->local_count - age) % REMEMBERED_LOCALS];
        if (same_token(local->name, name)) {
            return local;
        }
    }
    return NULL;
}

static void add_local(struct reader *reader, struct token name, const char *meaning,
                      const char **stride)
{
    reader->locals[reader->local_count++ % REMEMBERED_LOCALS] =
        (struct local){keep(reader, name), meaning, stride};
}

static const char *resolve(struct token name, void *context)
{
    struct reader *reader = context;
    for (size_t i = 0; i < reader->known->count; i++) {
        if (token_is(name, reader->known->items[i].name)) {
            return reader->known->items[i].name;
        }
    }
    for (size_t i = 0; i < reader->code->argument_count; i++) {
        const struct host_value *value = &reader->code->values[i];
        if (!value->is_memory && token_is(name, value->variable)) {
            return value->name;
        }
    }
    const struct local *local = find_local(reader, name);
    if (!local) {
        return NULL;
    }
    return local->stride ? *local->stride : local->meaning;
}

/* The variable is called NAME and then `suffix`. */
static struct host_value *add_value(struct reader *reader, struct token variable,
                                    const char *suffix)
{
    struct host_code *code = reader->code;
    struct arena *arena = reader->scope.arena;
    char *name = arena_substring(arena, variable.text, (size_t)variable.length);
    if (!name || !ends_with(name, suffix) || code->value_count == MAX_PARAMS) {
        return NULL;
    }
    name[strlen(name) - strlen(suffix)] = '\0';
    struct host_value *value = &code->values[code->value_count++];
    *value = (struct host_value){.name = name, .variable = name, .ndim = -1};
    return value;
}

static void read_argument(struct reader *reader, struct token variable)
{
    if (token_is(variable, "allocator_anchor_type_index")) {
        return;
    }
    reader->newest_argument = add_value(reader, variable, "_type_index");
    reader->code->argument_count = reader->code->value_count;
}

/* The check after an argument's declaration shows whether it takes a DLTensor. */
static void read_kind(struct reader *reader, const char *check)
{
    struct host_value *value = reader->newest_argument;
    value->is_memory = strstr(check, "_type_index == 7)") != NULL;
    if (value->is_memory && ends_with(value->name, HANDLE_SUFFIX)) {
        size_t length = strlen(value->name) - strlen(HANDLE_SUFFIX);
        value->name = keep(reader, (struct token){TOKEN_WORD, value->name, (int)length}).text;
    }
    reader->newest_argument = NULL;
}

static void read_result(struct reader *reader, struct token variable)
{
    struct host_value *value = add_value(reader, variable, "_allocation_status");
    if (value) {
        value->is_memory = true;
        value->ndim = reader->result_ndim;
        memcpy(value->shape, reader->result_shape, sizeof value->shape);
        const char *handle = arena_format(reader->scope.arena, "%s" HANDLE_SUFFIX, value->name);
        value->variable = handle ? handle : "";
    }
    reader->result_ndim = 0;
}

/* Scratch is cut from one workspace, each piece at a multiple of the alignment. */
static void read_scratch(struct reader *reader, const char *arguments)
{
    struct host_code *code = reader->code;
    const char *size = after(arguments, ", ");
    size = size ? after(size, ", ") : NULL;
    size = size ? c_operand(size, &reader->scope) : NULL;
    if (!size || (code->scratch_bytes && strlen(code->scratch_bytes) > MAX_SIGNATURE_TEXT)) {
        code->scratch_is_obscure = true;
    } else if (code->scratch_bytes) {
        code->scratch_bytes = arena_format(reader->scope.arena, "%s + %s + %d", code->scratch_bytes,
                                           size, WORKSPACE_ALIGNMENT);
    } else {
        code->scratch_bytes = size;
    }
}

/* A message follows its check. The name in it is no guide: buffers of one type may share theirs. */
static void read_message(struct reader *reader, const char *message)
{
    const char *rank = after(message, " ndim mismatch, expected ");
    const char *dtype = after(message, " dtype mismatch, expected ");
    if (rank && reader->checked) {
        reader->checked->ndim = (int)(strtol(rank, NULL, 10) % 256);
    } else if (dtype && reader->checked) {
        reader->checked->dtype = keep(reader, token_of(dtype)).text;
    }
}

static void read_assumption(struct reader *reader, const char *text)
{
    struct host_code *code = reader->code;
    struct arena *arena = reader->scope.arena;
    const char **items = arena_grow(arena, code->assumptions, code->assumption_count, sizeof text);
    const char *copy = arena_substring(arena, text, strcspn(text, "\""));
    if (items && copy && code->assumption_count < MAX_CONSTRAINTS) {
        items[code->assumption_count++] = copy;
        code->assumptions = items;
    }
}

/* The one whose DLTensor the text mentions first, or NULL. */
static struct host_value *find_value(const struct reader *reader, const char *text)
{
    const char *handle = after(text, "(DLTensor*)");
    for (size_t i = 0; handle && i < reader->code->value_count; i++) {
        if (token_is(token_of(handle), reader->code->values[i].variable)) {
            return &reader->code->values[i];
        }
    }
    return NULL;
}

/* Takes `((int32_t)((int64_t*)ARRAY)[AXIS])` at `text`. Returns where its meaning is kept. */
static const char **find_axis(struct reader *reader, const char *text, bool *is_stride,
                              const char **rest)
{
    struct lexer lexer = lexer_start("C", text);
    bool is_narrowed = starts_with(text, "((int32_t)");
    const char *array_text = after(text, "(int64_t*)");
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

static void read_field(struct reader *reader, struct token variable, const char *field)
{
    struct host_value *value = find_value(reader, field);
    if (value && ends_with(field, ".shape);")) {
        value->shape_variable = keep(reader, variable);
    } else if (value && ends_with(field, ".strides);")) {
        value->strides_variable = keep(reader, variable);
    }
}

static void declare_stride(struct reader *reader, struct token type, struct token variable,
                           const char **stride)
{
    const char *name = resolve(variable, reader);
    if (!name) {
        name = keep(reader, variable).text;
        variables_set(&reader->code->stride_variables, name,
                      token_is(type, "int64_t") ? "int64" : "int32", reader->scope.arena);
        add_local(reader, variable, name, NULL);
    }
    *stride = name;
}

/* `type` is an end token if the variable was declared before. */
static void read_assignment(struct reader *reader, struct token type, struct token variable,
                            const char *value)
{
    bool is_stride = false;
    const char *rest = NULL;
    const char **axis = find_axis(reader, value, &is_stride, &rest);
    const struct local *source = find_local(reader, token_of(value));
    if (starts_with(value, "(((TVMFFIAny*)args)[") && ends_with(value, ".type_index);")) {
        read_argument(reader, variable);
    } else if (starts_with(value, "TVMFFIEnvTensorAlloc(")) {
        read_result(reader, variable);
    } else if (starts_with(value, "TVMBackendAllocWorkspace(")) {
        read_scratch(reader, value);
    } else if (starts_with(value, "(((DLTensor*)")) {
        read_field(reader, variable, value);
    } else if (axis && rest[0] == ';' && is_stride) {
        add_local(reader, variable, NULL, axis);
    } else if (axis && rest[0] == ';') {
        *axis = resolve(variable, reader);
    } else if (type.kind != TOKEN_END && source && source->stride) {
        declare_stride(reader, type, variable, source->stride);
    } else if (token_is(type, "int32_t") || token_is(type, "int64_t")) {
        add_local(reader, variable, c_operand(value, &reader->scope), NULL);
    }
}

/* A stride that must be a product stands on the right: `((m * pitch) == condval_2)`. */
static void read_reversed_check(struct reader *reader, const char *line)
{
    const char *comparison = strstr(line, "= condval");
    const struct local *local = comparison ? find_local(reader, token_of(comparison + 1)) : NULL;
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
    const struct local *local = temporary ? find_local(reader, token_of(temporary + 1)) : NULL;
    if (local && local->stride) {
        axis = local->stride;
        rest = temporary + 1 + local->name.length + 1;
    }
    if (!axis || !(starts_with(rest, "== ") || starts_with(rest, "!= "))) {
        return;
    }
    const struct local *other = find_local(reader, token_of(rest + 3));
    if (!*axis) {
        *axis = c_operand(rest + 3, &reader->scope);
    } else if (other && other->stride && !*other->stride) {
        *other->stride = *axis;
    }
}

static void read_line(struct reader *reader, const char *line)
{
    struct token first = token_of(line);
    struct token second = token_of(first.text + first.length);
    if (token_is(second, "*")) {
        second = token_of(second.text + 1);
    }
    const char *message = strstr(line, "\"kernel ");
    const char *assumption = after(line, "\"Assume: ");
    const char *result_extent = after(line, "_output_shape_storage)[");
    if (message) {
        read_message(reader, message);
    } else if (assumption) {
        read_assumption(reader, assumption);
    } else if (token_is(first, "if") && reader->newest_argument) {
        read_kind(reader, line);
    } else if (token_is(first, "if")) {
        reader->checked = find_value(reader, line);
        read_check(reader, line);
        read_reversed_check(reader, line);
    } else if (first.kind == TOKEN_WORD && token_is(second, "=")) {
        read_assignment(reader, token_of(""), first, token_of(second.text + 1).text);
    } else if (second.kind == TOKEN_WORD && starts_with(second.text + second.length, " = ")) {
        read_assignment(reader, first, second, second.text + second.length + 3);
    } else if (result_extent && after(result_extent, " = ") && reader->result_ndim < TC_MAX_RANK) {
        reader->result_shape[reader->result_ndim++] =
            c_operand(after(result_extent, " = "), &reader->scope);
    }
}

tc_status host_code_read(const char *source, const struct variables *known, struct arena *arena,
                         struct host_code *code)
{
    *code = (struct host_code){.values = arena_array(arena, MAX_PARAMS, sizeof *code->values)};
    struct reader *reader = arena_array(arena, 1, sizeof *reader);
    if (!code->values || !reader) {
        return fail_no_memory();
    }
    reader->code = code;
    reader->known = known;
    reader->scope = (struct c_scope){arena, resolve, reader};
    while (*source != '\0') {
        source += strspn(source, " \r\n");
        size_t length = strcspn(source, "\r\n");
        /* Most lines only fill in the arguments of a callback. */
        if (length < MAX_LINE && !starts_with(source, "(((TVMFFIAny*)")) {
            memcpy(reader->line, source, length);
            reader->line[length] = '\0';
            read_line(reader, reader->line);
        }
        source += length;
    }
    return arena_status(arena);
}
