/*
 * Reads a line such as this. Releases before 3.5 have a file's name where "x" stands.
 *
 *     tt.func public @add(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("x"(#loc)), ...
 */
#include "sources/triton/ir.h"

#include <stdio.h>
#include <string.h>

#include "model/grid.h"

enum { MAX_QUOTED = 80, MAX_ARGUMENT_NAME = 1024 };

struct reader {
    struct lexer lexer;
    struct arena *arena;
    struct ir_function *function;
};

static bool at_any(const struct lexer *lexer, const char *marks)
{
    return lexer->token.kind == TOKEN_MARK && strchr(marks, lexer->token.text[0]);
}

/* Takes a string, all that lies within brackets, or else one token. */
static void skip_item(struct lexer *lexer)
{
    int depth = 0;
    bool is_quoted = false;
    do {
        is_quoted ^= at_any(lexer, "\"");
        if (!is_quoted) {
            depth += at_any(lexer, "(<[{") - at_any(lexer, ")>]}");
        }
        lexer_take(lexer);
    } while ((depth > 0 || is_quoted) && lexer->token.kind != TOKEN_END);
}

static void skip_to(struct lexer *lexer, const char *marks)
{
    while (lexer->token.kind != TOKEN_END && !at_any(lexer, marks)) {
        skip_item(lexer);
    }
}

/* Takes the tokens of `text` if all of them come next. */
static bool accept_phrase(struct lexer *lexer, const char *text)
{
    if (!starts_with(lexer->token.text, text)) {
        return false;
    }
    lexer->token = token_of(lexer->token.text + strlen(text));
    return true;
}

/* Notes the text from `start` to the next token. */
static void note_mystery(struct reader *reader, const char *what, const char *start)
{
    struct ir_function *function = reader->function;
    int length = 0;
    while (length < MAX_QUOTED && start + length < reader->lexer.token.text &&
           start[length] >= ' ' && start[length] <= '~') {
        length++;
    }
    length -= length > 0 && start[length - 1] == ' ';
    if (!function->mystery) {
        function->mystery = arena_format(reader->arena, "the %s %.*s of argument %zu", what, length,
                                         start, function->count + 1);
    }
}

static bool find_dtype(struct token name, tc_dtype *dtype)
{
    static const char *const spellings[][2] = {
        {"i1", "bool"},
        {"si8", "i8"},
        {"si16", "i16"},
        {"si32", "i32"},
        {"si64", "i64"},
        {"ui8", "u8"},
        {"ui16", "u16"},
        {"ui32", "u32"},
        {"ui64", "u64"},
        {"f8E4M3FN", "f8e4m3"},
        {"f8E5M2", "f8e5m2"},
        {"f8E4M3FNUZ", "f8e4m3fnuz"},
        {"f8E5M2FNUZ", "f8e5m2fnuz"},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++) {
        if (token_is(name, spellings[i][0])) {
            name = token_of(spellings[i][1]);
        }
    }
    return dtype_parse(name.text, (size_t)name.length, dtype) && dtype_bits(*dtype) >= 8;
}

/* `block` is as in 64x64xf16. */
static bool read_block(const char *block, struct ir_argument *argument)
{
    for (size_t digits; (digits = strspn(block, "0123456789")) > 0 && block[digits] == 'x';) {
        block += digits + 1;
        argument->rank++;
    }
    return argument->rank > 0 && argument->rank <= TC_MAX_RANK &&
           find_dtype(token_of(block), &argument->dtype);
}

static enum ir_kind classify(struct lexer type, struct ir_argument *argument)
{
    if (accept_phrase(&type, "!tt.ptr<")) {
        return find_dtype(type.token, &argument->dtype) ? IR_POINTER : IR_UNKNOWN;
    }
    if (accept_phrase(&type, "!tt.tensordesc<")) {
        accept_phrase(&type, "tensor<");
        return read_block(type.token.text, argument) ? IR_DESCRIPTOR : IR_UNKNOWN;
    }
    bool is_scalar = find_dtype(type.token, &argument->dtype) &&
                     (dtype_is_integer(argument->dtype) || dtype_is_real(argument->dtype));
    return is_scalar ? IR_SCALAR : IR_UNKNOWN;
}

static void read_type(struct reader *reader, struct ir_argument *argument)
{
    struct lexer *lexer = &reader->lexer;
    const char *start = lexer->token.text;
    argument->kind = classify(*lexer, argument);
    while (lexer->token.kind != TOKEN_END && !at_any(lexer, "{,)") &&
           !token_is(lexer->token, "loc")) {
        skip_item(lexer);
    }
    if (argument->kind == IR_UNKNOWN) {
        note_mystery(reader, "type", start);
    }
}

/* Any attribute may be an assumption, which would give wrong results if we let it be broken. */
static void read_attribute(struct reader *reader, struct ir_argument *argument)
{
    struct lexer *lexer = &reader->lexer;
    const char *start = lexer->token.text;
    if (accept_phrase(lexer, "tt.pointer_range =")) {
        argument->is_small = true;
        if (!lexer_accept(lexer, "32")) {
            note_mystery(reader, "attribute", start);
        }
        skip_to(lexer, ",}");
        return;
    }
    int64_t divisor = 0;
    bool is_known = accept_phrase(lexer, "tt.divisibility =") &&
                    lexer_take_number(lexer, &divisor) == TC_OK && divisor >= 1 &&
                    divisor <= MAX_ALIGNMENT && (divisor & (divisor - 1)) == 0;
    skip_to(lexer, ",}");
    if (is_known) {
        argument->divisor = divisor;
    } else {
        note_mystery(reader, "attribute", start);
    }
}

static void read_location(struct reader *reader, struct ir_argument *argument)
{
    const char *text = reader->lexer.token.text;
    if (starts_with(text, "loc(\"")) {
        const char *name = text + strlen("loc(\"");
        size_t length = strcspn(name, "\"");
        bool is_name = starts_with(name + length, "\"(") || starts_with(name + length, "\")");
        const char *copy = is_name ? arena_substring(reader->arena, name, length) : NULL;
        argument->name = copy ? word_from(copy, reader->arena) : NULL;
    }
    skip_to(&reader->lexer, ",)");
}

struct token ir_value_at(const char *text)
{
    int length = 0;
    while (length < MAX_ARGUMENT_NAME &&
           (is_word_character(text[length]) || (text[length] && strchr(".$#-", text[length])))) {
        length++;
    }
    return (struct token){TOKEN_WORD, text, length};
}

static tc_status read_argument(struct reader *reader, struct ir_argument *argument)
{
    struct lexer *lexer = &reader->lexer;
    *argument = (struct ir_argument){.divisor = 1};
    TRY(lexer_expect(lexer, "%"));
    argument->value = ir_value_at(lexer->token.text);
    skip_to(lexer, ":");
    TRY(lexer_expect(lexer, ":"));
    read_type(reader, argument);
    tc_status status = TC_OK;
    if (lexer_accept(lexer, "{")) {
        do {
            read_attribute(reader, argument);
        } while (lexer_accept(lexer, ","));
        status = lexer_expect(lexer, "}");
    }
    read_location(reader, argument);
    return status;
}

/* A descriptor is followed by its sizes, as i32, and then by its strides, as i64. */
static tc_status skip_layout(struct reader *reader, int rank)
{
    for (int i = 0; i < 2 * rank; i++) {
        struct ir_argument part;
        const char *start = lexer_peek(&reader->lexer).text;
        TRY(lexer_expect(&reader->lexer, ","));
        TRY(read_argument(reader, &part));
        if (part.kind != IR_SCALAR || !dtype_equal(part.dtype, i < rank ? TC_I32 : TC_I64) ||
            part.divisor != 1) {
            note_mystery(reader, "size or stride", start);
        }
    }
    return TC_OK;
}

static tc_status read_arguments(struct reader *reader)
{
    struct ir_function *function = reader->function;
    struct lexer *lexer = &reader->lexer;
    skip_to(lexer, "(");
    tc_status status = lexer_expect(lexer, "(");
    while (status == TC_OK && !lexer_accept(lexer, ")")) {
        if (function->count == MAX_PARAMS) {
            return fail(TC_ERROR_UNSUPPORTED, "it has more than %d arguments", MAX_PARAMS);
        }
        struct ir_argument *argument = &function->arguments[function->count];
        status = read_argument(reader, argument);
        if (status == TC_OK && argument->name && strlen(argument->name) > MAX_ARGUMENT_NAME) {
            return fail(TC_ERROR_UNSUPPORTED, "the name of argument %zu has more than %d bytes",
                        function->count + 1, MAX_ARGUMENT_NAME);
        }
        if (status == TC_OK && argument->kind == IR_DESCRIPTOR) {
            status = skip_layout(reader, argument->rank);
        }
        function->count++;
        lexer_accept(lexer, ",");
    }
    return status;
}

static size_t count_bearers(const struct ir_function *function, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < function->count; i++) {
        count += same_text(function->arguments[i].name, name);
    }
    return count;
}

bool ir_has_argument(const struct ir_function *function, const char *name)
{
    return count_bearers(function, name) > 0;
}

static bool is_reserved(const char *name)
{
    for (size_t axis = 0; axis < GRID_AXES; axis++) {
        if (same_text(name, grid_symbols[axis])) {
            return true;
        }
    }
    return same_text(name, "null");
}

/* In some releases the members of a tuple all have its name, which then identifies none. */
static void settle_names(struct ir_function *function, struct arena *arena)
{
    const char *names[MAX_PARAMS] = {0};
    for (size_t i = 0; i < function->count; i++) {
        const char *name = function->arguments[i].name;
        if (!name) {
            names[i] = arena_format(arena, "arg%zu", i);
        } else if (count_bearers(function, name) > 1) {
            names[i] = arena_format(arena, "%s_arg%zu", name, i);
        } else {
            names[i] = is_reserved(name) ? arena_format(arena, "%s_", name) : name;
        }
    }
    for (size_t i = 0; i < function->count; i++) {
        function->arguments[i].name = names[i];
    }
}

bool ir_is_numbered(const char *name, size_t position)
{
    char suffix[32];
    snprintf(suffix, sizeof suffix, "_arg%zu", position);
    return ends_with(name, suffix) || same_text(name, suffix + 1);
}

tc_status ir_read_function(const char *source, struct arena *arena, struct ir_function *function)
{
    static const char opening[] = "tt.func public @";
    *function = (struct ir_function){0};
    const char *header = strstr(source, opening);
    if (!header) {
        return fail(TC_ERROR_CORRUPT, "it defines no public function");
    }
    struct reader reader = {lexer_start("its function", header), arena, function};
    tc_status status = read_arguments(&reader);
    if (status != TC_OK) {
        return status == TC_ERROR_ARGUMENT ? TC_ERROR_CORRUPT : status;
    }
    function->body = reader.lexer.token.text;
    settle_names(function, arena);
    return arena_status(arena);
}
