#include "sources/tilelang/c_expression.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "model/signature.h"
#include "sources/tilelang/graph.h"

static bool accept_cast(struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    if (!lexer_accept(&ahead, "(")) {
        return false;
    }
    struct token type = lexer_take(&ahead);
    bool is_cast = token_is(type, "int32_t") || token_is(type, "int64_t") ||
                   token_is(type, "uint32_t") || token_is(type, "uint64_t");
    if (is_cast && lexer_accept(&ahead, ")")) {
        *lexer = ahead;
        return true;
    }
    return false;
}

static bool take_constant(struct lexer *lexer, int64_t *value)
{
    accept_cast(lexer);
    return lexer_take_number(lexer, value) == TC_OK;
}

/* Sizes are never negative, so C's way of dividing makes no difference. */
static bool translate_operator(struct lexer *lexer, struct text *text)
{
    struct token mark = lexer_take(lexer);
    int64_t constant = 0;
    if (token_is(mark, ">") || token_is(mark, "<")) {
        const char *same = token_is(mark, ">") ? ">" : "<";
        if (!lexer_accept(lexer, same) || !take_constant(lexer, &constant) || constant > 62) {
            return false;
        }
        text_add(text, " %s %" PRId64, same[0] == '>' ? "//" : "*", INT64_C(1) << constant);
    } else if (token_is(mark, "&")) {
        if (!take_constant(lexer, &constant) || constant == INT64_MAX ||
            (constant & (constant + 1)) != 0) {
            return false;
        }
        text_add(text, " %% %" PRId64, constant + 1);
    } else if (token_is(mark, "/")) {
        text_add(text, " // ");
    } else if (mark.length == 1 && strchr("+-*%,", mark.text[0])) {
        text_add(text, " %c ", mark.text[0]);
    } else {
        return false;
    }
    return true;
}

static bool translate_token(struct lexer *lexer, const struct c_scope *scope, struct text *text,
                            int *depth)
{
    struct token token = lexer->token;
    bool is_function = token_is(token, "min") || token_is(token, "max");
    if (token_is(token, "(") || token_is(token, ")") || token.kind == TOKEN_NUMBER || is_function) {
        lexer_take(lexer);
        text_add(text, "%.*s", token.length, token.text);
        if (is_function && lexer_accept(lexer, "(")) {
            text_add(text, "(");
        }
        *depth += (is_function || token_is(token, "(")) - token_is(token, ")");
        return *depth >= 0 && *depth <= MAX_EXPR_DEPTH;
    }
    if (token.kind != TOKEN_WORD) {
        return *depth > 0 && translate_operator(lexer, text);
    }
    const char *meaning = scope->resolve(lexer_take(lexer), scope->context);
    text_add(text, "%s", meaning ? meaning : "");
    return meaning != NULL;
}

const char *c_operand(const char *source, struct c_scope *scope)
{
    struct lexer lexer = lexer_start("C", source);
    struct text text = {0};
    int depth = 0;
    bool is_understood = true;
    while (is_understood && (depth > 0 || text.length == 0) && !text.failed) {
        is_understood = accept_cast(&lexer) || translate_token(&lexer, scope, &text, &depth);
        is_understood &= text.length <= MAX_EXPRESSION_LENGTH;
    }
    scope->spelled_size += text.length;
    if (!is_understood) {
        text_free(&text);
        return NULL;
    }
    return text_finish(&text, scope->arena);
}

struct sample {
    struct arena *arena;
    int64_t words[MAX_SYMBOLS];
    size_t count;
};

static tc_status sample_symbol(struct lexer *lexer, void *context, struct symbol **symbol)
{
    struct sample *sample = context;
    struct token name = lexer_take(lexer);
    struct hash hash = hash_of(name.text, (size_t)name.length);
    *symbol = arena_array(sample->arena, 1, sizeof **symbol);
    if (!*symbol || sample->count == MAX_SYMBOLS) {
        return TC_ERROR_UNSUPPORTED;
    }
    (*symbol)->slot = sample->count;
    sample->words[sample->count++] = 1000 + hash.bytes[0] * 256 + hash.bytes[1];
    return TC_OK;
}

static bool sample_value(const char *text, struct arena *arena, int64_t *value)
{
    struct sample sample = {.arena = arena};
    struct expr_scope scope = {arena, sample_symbol, &sample};
    struct lexer lexer = lexer_start("expression", text);
    const struct expr *expr;
    return expr_parse(&lexer, &scope, &expr) == TC_OK && expr_evaluate(expr, sample.words, value);
}

int64_t expression_fingerprint(const char *text, struct arena *arena)
{
    struct arena scratch = {0};
    int64_t value;
    if (!sample_value(text, &scratch, &value)) {
        memcpy(&value, hash_of(text, strlen(text)).bytes, sizeof value);
    }
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    return value;
}
