/* The branches of a host source, and the calls that it makes within them. */
#include <stdlib.h>
#include <string.h>

#include "sources/tilelang/host_reader.h"

#define VALUE_PREFIX "(((TVMFFIAny*)stack_ffi_any)["
#define FUNCTION_SUFFIX "_packed"

enum { MAX_CALLS = 4096, MAX_PRODUCTS = 1024 };

void read_braces(struct reader *reader, const char *line, size_t length)
{
    bool closes = line[0] == '}';
    bool opens = length > 0 && line[length - 1] == '{';
    reader->depth -= closes && reader->depth > 0;
    if (opens && reader->depth++ < MAX_BLOCKS) {
        struct block *block = &reader->blocks[reader->depth - 1];
        bool is_else = closes && length == strlen("} else {");
        const char *own = starts_with(line, "if (") ? line + strlen("if ") : NULL;
        *block = (struct block){
            .condition = is_else ? block->condition : own,
            .is_else = is_else,
            .is_loop =
                starts_with(line, "for (") || starts_with(line, "while (") || closes > is_else,
        };
    }
}

void read_branch_assignment(struct reader *reader, struct token variable, const char *value)
{
    if (reader->depth == 0 || reader->depth > MAX_BLOCKS) {
        return;
    }
    const struct block *block = &reader->blocks[reader->depth - 1];
    const char *truth = block->condition ? c_operand(block->condition, &reader->scope) : NULL;
    struct local *local = reader_find_local(reader, variable);
    if (!truth || (local && local->stride)) {
        return;
    }
    /* Until the other branch has been read, the variable has no meaning of its own. */
    const char *own = c_operand(value, &reader->scope);
    if (!block->is_else) {
        reader_add_local(reader, variable, NULL, NULL)->if_true = own;
    } else if (local) {
        local->meaning = c_choice(truth, local->if_true, own, &reader->scope);
    }
}

void read_call_value(struct reader *reader, const char *line)
{
    if (!starts_with(line, VALUE_PREFIX)) {
        return;
    }
    char *field;
    unsigned long index = strtoul(line + strlen(VALUE_PREFIX), &field, 10);
    if (index < MAX_CALL_VALUES && starts_with(field, "].v_")) {
        reader->values[index] = field + strlen("].v_");
    }
}

static const char *translate_value(struct reader *reader, const char *value)
{
    if (value && starts_with(value, "ptr) = ")) {
        return reader_keep(reader, token_of(value + strlen("ptr) = "))).text;
    }
    return value && starts_with(value, "int64) = ")
               ? c_operand(value + strlen("int64) = "), &reader->scope)
               : NULL;
}

/* False if the conditions around the current line are not all understood. */
static bool find_condition(struct reader *reader, const char **condition)
{
    *condition = NULL;
    for (size_t i = 0; i < reader->depth && i < MAX_BLOCKS; i++) {
        const struct block *block = &reader->blocks[i];
        const char *truth = block->condition ? c_operand(block->condition, &reader->scope) : "";
        if (!truth || block->is_loop) {
            return false;
        }
        if (block->condition) {
            *condition =
                arena_format(reader->scope.arena, "%s%s(%s%s)", *condition ? *condition : "",
                             *condition ? " * " : "", block->is_else ? "1 - " : "", truth);
        }
    }
    return reader->depth <= MAX_BLOCKS;
}

void read_call(struct reader *reader, const char *arguments)
{
    struct host_code *code = reader->code;
    struct arena *arena = reader->scope.arena;
    struct token function = token_of(arguments);
    const char *count = text_after(arguments, "stack_ffi_any, ");
    struct host_call call = {.value_count = count ? strtoul(count, NULL, 10) : SIZE_MAX};
    if (call.value_count > MAX_CALL_VALUES || code->call_count == MAX_CALLS ||
        (size_t)function.length <= strlen(FUNCTION_SUFFIX) ||
        !find_condition(reader, &call.condition)) {
        return;
    }
    call.function =
        arena_substring(arena, function.text, (size_t)function.length - strlen(FUNCTION_SUFFIX));
    call.values = arena_array(arena, call.value_count, sizeof *call.values);
    struct host_call *calls = arena_grow(arena, code->calls, code->call_count, sizeof call);
    if (!call.function || !call.values || !calls) {
        return;
    }
    for (size_t i = 0; i < call.value_count; i++) {
        call.values[i] = translate_value(reader, reader->values[i]);
        reader->values[i] = NULL;
    }
    code->calls = calls;
    calls[code->call_count++] = call;
}

void reader_note_product(const char *product, void *context)
{
    struct reader *reader = context;
    struct host_code *code = reader->code;
    const char **products =
        code->product_count < MAX_PRODUCTS
            ? arena_grow(reader->scope.arena, code->products, code->product_count, sizeof product)
            : NULL;
    if (products) {
        code->products = products;
        products[code->product_count++] = product;
    }
}
