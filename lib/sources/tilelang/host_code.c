/*
 * The source is generated, with one statement on each line, but its form is no interface. So a line
 * that is not understood is passed over. That is safe, because the code checks every call itself.
 */
#include "sources/tilelang/host_code.h"

#include <stdlib.h>
#include <string.h>

#include "sources/tilelang/host_reader.h"

#define HANDLE_SUFFIX "_handle"
#define PINNED_OPENING "(((TVMFFIAny*)stack_ffi_any)[0].v_ptr) = (((DLTensor*)"
#define CALL_OPENING "if (TVMFFIFunctionCall("

/* Each variable is replaced by its meaning, so a short line can spell a long expression. */
enum { MAX_SPELLED_SIZE = 16 << 20 };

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
        value->name =
            reader_keep(reader, (struct token){TOKEN_WORD, value->name, (int)length}).text;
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
    const char *size = text_after(arguments, ", ");
    size = size ? text_after(size, ", ") : NULL;
    size = size ? c_operand(size, &reader->scope) : NULL;
    if (!size || (code->scratch_bytes && strlen(code->scratch_bytes) > MAX_SIGNATURE_TEXT)) {
        code->scratch_is_obscure = true;
    } else if (code->scratch_bytes) {
        reader->scope.spelled_size += strlen(code->scratch_bytes);
        code->scratch_bytes = arena_format(reader->scope.arena, "%s + %s + %d", code->scratch_bytes,
                                           size, WORKSPACE_ALIGNMENT);
    } else {
        code->scratch_bytes = size;
    }
}

/* A message follows its check. The name in it is no guide: buffers of one type may share theirs. */
static void read_message(struct reader *reader, const char *message)
{
    const char *rank = text_after(message, " ndim mismatch, expected ");
    const char *dtype = text_after(message, " dtype mismatch, expected ");
    if (rank && reader->checked) {
        reader->checked->ndim = (int)(strtol(rank, NULL, 10) % 256);
    } else if (dtype && reader->checked) {
        const char *custom = starts_with(dtype, "custom[") ? dtype + strlen("custom[") : dtype;
        reader->checked->dtype = reader_keep(reader, token_of(custom)).text;
    }
}

static void read_assumption(struct reader *reader, const char *text)
{
    struct host_code *code = reader->code;
    struct arena *arena = reader->scope.arena;
    if (code->assumption_count == MAX_CONSTRAINTS) {
        return;
    }
    const char **items = arena_grow(arena, code->assumptions, code->assumption_count, sizeof text);
    const char *copy = arena_substring(arena, text, strcspn(text, "\""));
    if (items && copy) {
        items[code->assumption_count++] = copy;
        code->assumptions = items;
    }
}

/* The one whose DLTensor the text mentions first, or NULL. */
static struct host_value *find_value(const struct reader *reader, const char *text)
{
    const char *handle = text_after(text, "(DLTensor*)");
    for (size_t i = 0; handle && i < reader->code->value_count; i++) {
        if (token_is(token_of(handle), reader->code->values[i].variable)) {
            return &reader->code->values[i];
        }
    }
    return NULL;
}

/* Only the address of a host-mapped buffer is passed on straight from its DLTensor. */
static void read_pinned(struct reader *reader, const char *line)
{
    struct host_value *value = find_value(reader, line);
    if (value && reader->reading != HOST_READ_AS_FORMERLY) {
        value->is_pinned = true;
    }
}

static void read_field(struct reader *reader, struct token variable, const char *field)
{
    struct host_value *value = find_value(reader, field);
    if (value && ends_with(field, ".shape);")) {
        value->shape_variable = reader_keep(reader, variable);
    } else if (value && ends_with(field, ".strides);")) {
        value->strides_variable = reader_keep(reader, variable);
    }
}

/* `type` is an end token if the variable was declared before. */
static void read_assignment(struct reader *reader, struct token type, struct token variable,
                            const char *value)
{
    bool is_integer = token_is(type, "int32_t") || token_is(type, "int64_t");
    if (starts_with(value, "(((TVMFFIAny*)args)[") && ends_with(value, ".type_index);")) {
        read_argument(reader, variable);
    } else if (starts_with(value, "TVMFFIEnvTensorAlloc(")) {
        read_result(reader, variable);
    } else if (starts_with(value, "TVMBackendAllocWorkspace(")) {
        read_scratch(reader, value);
    } else if (starts_with(value, "(((DLTensor*)")) {
        read_field(reader, variable, value);
    } else if (read_axis_assignment(reader, type, variable, value)) {
        return;
    } else if (is_integer) {
        reader_add_local(reader, variable, c_operand(value, &reader->scope), NULL);
    } else if (type.kind == TOKEN_END && reader->reading != HOST_READ_AS_FORMERLY) {
        read_branch_assignment(reader, variable, value);
    }
}

/* The checks of a tensor that the kernels never use all start by letting it be None. */
static void read_check(struct reader *reader, const char *line)
{
    reader->checked = find_value(reader, line);
    if (reader->checked && strstr(line, "_is_null || ") && strstr(line, ".ndim)")) {
        reader->checked->may_be_none = reader->reading != HOST_READ_AS_FORMERLY;
    }
    read_axis_check(reader, line);
}

static void read_line(struct reader *reader, const char *line)
{
    struct token first = token_of(line);
    struct token second = token_of(first.text + first.length);
    if (token_is(second, "*")) {
        second = token_of(second.text + 1);
    }
    const char *message = strstr(line, "\"kernel ");
    const char *assumption = text_after(line, "\"Assume: ");
    const char *result_extent = text_after(line, "_output_shape_storage)[");
    if (message) {
        read_message(reader, message);
    } else if (assumption) {
        read_assumption(reader, assumption);
    } else if (token_is(first, "if") && reader->newest_argument) {
        read_kind(reader, line);
    } else if (starts_with(line, CALL_OPENING)) {
        if (reader->reading == HOST_READ_CALLS) {
            read_call(reader, line + strlen(CALL_OPENING));
        }
    } else if (token_is(first, "if")) {
        read_check(reader, line);
    } else if (first.kind == TOKEN_WORD && token_is(second, "=")) {
        read_assignment(reader, token_of(""), first, token_of(second.text + 1).text);
    } else if (second.kind == TOKEN_WORD && starts_with(second.text + second.length, " = ")) {
        read_assignment(reader, first, second, second.text + second.length + 3);
    } else if (result_extent && text_after(result_extent, " = ") &&
               reader->result_ndim < TC_MAX_RANK) {
        reader->result_shape[reader->result_ndim++] =
            c_operand(text_after(result_extent, " = "), &reader->scope);
    }
}

/* In TileLang a buffer may have the name of a symbol, or of our scratch. In a signature, not. */
static void rename_clashing_buffers(const struct reader *reader)
{
    struct host_code *code = reader->code;
    for (size_t i = 0; i < code->value_count; i++) {
        struct host_value *value = &code->values[i];
        if (value->is_memory && reader_name_is_reserved(reader, value->name)) {
            value->name = reader_spare_name(reader, value->name);
        }
    }
}

static const char *copy_line(struct reader *reader, const char *start, size_t length)
{
    reader->line[length] = '\0';
    return memcpy(reader->line, start, length);
}

tc_status host_code_read(const char *source, const struct variables *known,
                         enum host_reading reading, struct arena *arena, struct host_code *code)
{
    *code = (struct host_code){.values = arena_array(arena, MAX_PARAMS, sizeof *code->values)};
    struct reader *reader = arena_array(arena, 1, sizeof *reader);
    if (!code->values || !reader) {
        return fail_no_memory();
    }
    reader->code = code;
    reader->known = known;
    reader->reading = reading;
    reader->scope = (struct c_scope){
        .arena = arena,
        .resolve = reader_resolve,
        .note_product = reading == HOST_READ_CALLS ? reader_note_product : NULL,
        .context = reader,
        .knows_only_arithmetic = reading == HOST_READ_AS_FORMERLY,
    };
    while (*source != '\0') {
        source += strspn(source, " \t\r\n");
        size_t length = strcspn(source, "\r\n");
        while (length > 0 && strchr(" \t", source[length - 1])) {
            length--;
        }
        /* Most lines only fill in the arguments of a call. */
        if (starts_with(source, "(((TVMFFIAny*)")) {
            read_call_value(reader, source);
            if (length < MAX_LINE && starts_with(source, PINNED_OPENING)) {
                read_pinned(reader, copy_line(reader, source, length));
            }
        } else if (length < MAX_LINE) {
            read_line(reader, copy_line(reader, source, length));
        }
        read_braces(reader, source, length);
        source += length;
        if (reader->scope.spelled_size > MAX_SPELLED_SIZE) {
            return fail(TC_ERROR_UNSUPPORTED,
                        "the expressions in its host source come to more than %d bytes",
                        MAX_SPELLED_SIZE);
        }
    }
    rename_clashing_buffers(reader);
    return arena_status(arena);
}
