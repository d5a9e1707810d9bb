#include "sources/tilelang/c_expression.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "model/signature.h"
#include "sources/tilelang/graph.h"

struct translator {
    struct lexer lexer;
    struct c_scope *scope;
    int depth;
};

struct term {
    const char *text;   /* an operand, so in parentheses if need be; NULL if it is not understood */
    bool is_wide;       /* cast to 64 bits */
    const char *lesser; /* for a comparison by size: the side that is the lesser if it holds */
    const char *greater;
};

/* From loose to tight. Where one mark starts another, the longer comes first. */
static const char *const levels[][5] = {
    {"||"},       {"&&"},     {"&"},           {"==", "!="}, {"<=", ">=", "<", ">"},
    {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
};

enum { LEVEL_MASK = 2, LEVEL_SHIFT = 5, LEVEL_COUNT = sizeof levels / sizeof levels[0] };

static const char *counted(struct c_scope *scope, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    scope->spelled_size += length;
    return length <= MAX_EXPRESSION_LENGTH ? text : NULL;
}

#define spell(scope, ...) counted(scope, arena_format((scope)->arena, __VA_ARGS__))

static const char *accept_mark(struct lexer *lexer, size_t level)
{
    const char *text = lexer->token.text;
    bool is_doubled = text[0] != '\0' && text[1] == text[0] && strchr("&<>", text[0]);
    for (const char *const *mark = levels[level]; *mark; mark++) {
        if (starts_with(text, *mark) && (!is_doubled || (*mark)[1] == text[0])) {
            lexer->token = token_of(text + strlen(*mark));
            return *mark;
        }
    }
    return NULL;
}

static bool accept_cast(struct lexer *lexer, bool *is_wide)
{
    struct lexer ahead = *lexer;
    if (!lexer_accept(&ahead, "(")) {
        return false;
    }
    struct token type = lexer_take(&ahead);
    bool is_long = token_is(type, "int64_t") || token_is(type, "uint64_t");
    if ((is_long || token_is(type, "int32_t") || token_is(type, "uint32_t")) &&
        lexer_accept(&ahead, ")")) {
        *lexer = ahead;
        *is_wide |= is_long;
        return true;
    }
    return false;
}

/* -1 unless it is a number that is not negative. */
static int64_t constant_in(const char *text)
{
    struct lexer lexer = lexer_start("C", text);
    int64_t value;
    return lexer.token.kind == TOKEN_NUMBER && lexer_take_number(&lexer, &value) == TC_OK ? value
                                                                                          : -1;
}

static const char *spell_shift_or_mask(struct c_scope *scope, const char *a, char mark,
                                       const char *b)
{
    int64_t constant = constant_in(b);
    if (mark != '&') {
        return constant < 0 || constant > 62
                   ? NULL
                   : spell(scope, "(%s %s %" PRId64 ")", a, mark == '>' ? "//" : "*",
                           INT64_C(1) << constant);
    }
    if (constant >= 0 && constant < INT64_MAX && (constant & (constant + 1)) == 0) {
        return spell(scope, "(%s %% %" PRId64 ")", a, constant + 1);
    }
    /* A sign that has been shifted down is 0 or -1, and so keeps nothing or all. */
    bool is_sign = !scope->knows_only_arithmetic && ends_with(b, " // 2147483648)");
    return is_sign ? spell(scope, "(%s * -%s)", a, b) : NULL;
}

static struct term compare(struct c_scope *scope, const char *a, const char *mark, const char *b)
{
    if (mark[0] == '|' || mark[0] == '&') {
        return (struct term){.text =
                                 spell(scope, "%s(%s, %s)", mark[0] == '|' ? "max" : "min", a, b)};
    }
    if (mark[0] == '=' || mark[0] == '!') {
        return (struct term){.text = spell(scope, "(%smin(max(%s - %s, %s - %s), 1))",
                                           mark[0] == '=' ? "1 - " : "", a, b, b, a)};
    }
    struct term order = {.lesser = mark[0] == '<' ? a : b, .greater = mark[0] == '<' ? b : a};
    order.text = spell(scope, "min(max(%s - %s%s, 0), 1)", order.greater, order.lesser,
                       mark[1] == '=' ? " + 1" : "");
    return order;
}

/* We divide as Python does. That is what the C stands for, with its corrections where it has any.
 */
static struct term combine(struct c_scope *scope, size_t level, struct term a, const char *mark,
                           struct term b)
{
    struct term result = {.is_wide = a.is_wide || b.is_wide};
    if (!a.text || !b.text) {
        return result;
    }
    if (level == LEVEL_MASK || level == LEVEL_SHIFT) {
        result.text = spell_shift_or_mask(scope, a.text, mark[0], b.text);
    } else if (level < LEVEL_SHIFT) {
        return scope->knows_only_arithmetic ? result : compare(scope, a.text, mark, b.text);
    } else {
        result.text = spell(scope, "(%s %s %s)", a.text, mark[0] == '/' ? "//" : mark, b.text);
    }
    if (mark[0] == '*' && result.text && !result.is_wide && scope->note_product) {
        scope->note_product(result.text, scope->context);
    }
    return result;
}

static struct term translate(struct translator *translator);
static struct term translate_operand(struct translator *translator);

static struct term translate_before(struct translator *translator, const char *end)
{
    struct term term = translate(translator);
    return term.text && lexer_accept(&translator->lexer, end) ? term : (struct term){0};
}

static struct term translate_word(struct translator *translator)
{
    struct c_scope *scope = translator->scope;
    struct token word = lexer_take(&translator->lexer);
    if (word.kind == TOKEN_NUMBER) {
        return (struct term){.text = spell(scope, "%.*s", word.length, word.text)};
    }
    if ((token_is(word, "min") || token_is(word, "max")) && lexer_accept(&translator->lexer, "(")) {
        struct term a = translate_before(translator, ",");
        struct term b = a.text ? translate_before(translator, ")") : a;
        return (struct term){
            .text = b.text ? spell(scope, "%.3s(%s, %s)", word.text, a.text, b.text) : NULL,
            .is_wide = a.is_wide || b.is_wide};
    }
    return (struct term){.text =
                             word.kind == TOKEN_WORD ? scope->resolve(word, scope->context) : NULL};
}

static struct term translate_uncast(struct translator *translator)
{
    struct lexer *lexer = &translator->lexer;
    if (lexer_accept(lexer, "(")) {
        return translate_before(translator, ")");
    }
    bool is_negated = lexer_accept(lexer, "-");
    if (is_negated || (!translator->scope->knows_only_arithmetic && lexer_accept(lexer, "!"))) {
        const char *operand = translate_operand(translator).text;
        return (struct term){
            .text = operand ? spell(translator->scope, "(%s%s)", is_negated ? "-" : "1 - ", operand)
                            : NULL};
    }
    return translate_word(translator);
}

static struct term translate_operand(struct translator *translator)
{
    bool is_wide = false;
    while (accept_cast(&translator->lexer, &is_wide)) {
    }
    struct term term =
        ++translator->depth <= MAX_EXPR_DEPTH + 1 ? translate_uncast(translator) : (struct term){0};
    translator->depth--;
    term.is_wide |= is_wide;
    return term;
}

static struct term translate_level(struct translator *translator, size_t level)
{
    struct term term = translate_operand(translator);
    size_t next = LEVEL_COUNT;
    while (term.text && next-- > level) {
        const char *mark = accept_mark(&translator->lexer, next);
        if (mark) {
            struct term right = translate_level(translator, next + 1);
            term = combine(translator->scope, next, term, mark, right);
            next = LEVEL_COUNT;
        }
    }
    return term;
}

const char *c_choice(const char *truth, const char *if_true, const char *if_false,
                     struct c_scope *scope)
{
    return truth && if_true && if_false
               ? spell(scope, "(%s + %s * (%s - %s))", if_false, truth, if_true, if_false)
               : NULL;
}

static struct term translate(struct translator *translator)
{
    struct c_scope *scope = translator->scope;
    const char *start = translator->lexer.token.text;
    struct term truth = translate_level(translator, 0);
    size_t length = (size_t)(translator->lexer.token.text - start);
    if (!truth.text || !lexer_accept(&translator->lexer, "?")) {
        return truth;
    }
    struct term a = translate_level(translator, 0);
    struct term b = a.text && lexer_accept(&translator->lexer, ":") ? translate_level(translator, 0)
                                                                    : (struct term){0};
    if (!b.text || scope->knows_only_arithmetic) {
        return (struct term){0};
    }
    /* TVM corrects a quotient or a remainder by the sign of a variable of this name. */
    if (memmem(start, length, "rmod", strlen("rmod"))) {
        return a;
    }
    bool takes_lesser = same_text(a.text, truth.lesser) && same_text(b.text, truth.greater);
    bool takes_greater = same_text(a.text, truth.greater) && same_text(b.text, truth.lesser);
    a.text = takes_lesser || takes_greater
                 ? spell(scope, "%s(%s, %s)", takes_lesser ? "min" : "max", a.text, b.text)
                 : c_choice(truth.text, a.text, b.text, scope);
    return (struct term){.text = a.text, .is_wide = a.is_wide};
}

const char *c_operand(const char *source, struct c_scope *scope)
{
    struct translator translator = {lexer_start("C", source), scope, 0};
    return translate_operand(&translator).text;
}

const char *c_expression(const char *source, struct c_scope *scope, const char **rest)
{
    struct translator translator = {lexer_start("C", source), scope, 0};
    const char *text = translate(&translator).text;
    if (rest) {
        *rest = translator.lexer.token.text;
    }
    return text;
}

struct sample {
    struct arena *arena;
    int point;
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
    sample->words[sample->count++] =
        sample->point < 2 ? 1000 + hash.bytes[0] * 256 + hash.bytes[1] + sample->point : 1;
    return TC_OK;
}

static bool sample_value(const char *text, int point, struct arena *arena, int64_t *value)
{
    struct sample sample = {.arena = arena, .point = point};
    struct expr_scope scope = {arena, sample_symbol, &sample};
    struct lexer lexer = lexer_start("expression", text);
    const struct expr *expr;
    return expr_parse(&lexer, &scope, &expr) == TC_OK && expr_evaluate(expr, sample.words, value);
}

int64_t expression_fingerprint(const char *text, int point, struct arena *arena)
{
    struct arena scratch = {0};
    int64_t value;
    if (!sample_value(text, point, &scratch, &value)) {
        memcpy(&value, hash_of(text, strlen(text)).bytes, sizeof value);
    }
    arena->failed |= scratch.failed;
    arena_free(&scratch);
    return value;
}
