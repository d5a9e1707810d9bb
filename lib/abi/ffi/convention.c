#include "abi/ffi/convention.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"

_Static_assert((int)MAX_PARAMS <= (int)MAX_FFI_VALUES, "the default passes every parameter");

struct parser {
    struct lexer lexer;
    const struct signature *signature;
    struct convention *convention;
    size_t tuple_count;
    bool is_used[MAX_PARAMS];
};

static tc_status parse_param(struct parser *parser, bool must_be_tensor, const struct param **param)
{
    *param = signature_find_param(parser->signature, parser->lexer.token);
    if (!*param || parser->is_used[(*param)->slot]) {
        return fail_syntax(&parser->lexer, "expected a parameter that has not been named yet");
    }
    if (must_be_tensor && (*param)->info.kind != TC_PARAM_TENSOR) {
        return fail_syntax(&parser->lexer, "expected a parameter with a shape");
    }
    parser->is_used[(*param)->slot] = true;
    lexer_take(&parser->lexer);
    return TC_OK;
}

static tc_status parse_tensors(struct parser *parser, struct param_list *list)
{
    tc_status status = lexer_expect(&parser->lexer, "(");
    if (status != TC_OK || lexer_accept(&parser->lexer, ")")) {
        return status;
    }
    do {
        const struct param *param;
        status = parse_param(parser, true, &param);
        if (status == TC_OK) {
            list->items[list->count++] = param;
        }
    } while (status == TC_OK && lexer_accept(&parser->lexer, ","));
    return status == TC_OK ? lexer_expect(&parser->lexer, ")") : status;
}

/* A number is an integer unless it has a point or an exponent, or is infinite. */
static tc_status parse_number(struct lexer *lexer, struct ffi_value *value)
{
    const char *start = lexer->token.text;
    const char *digits = start + (*start == '-');
    bool is_infinite = starts_with(digits, "inf");
    size_t length = is_infinite ? strlen("inf") : strspn(digits, "0123456789.eE+-");
    bool is_integer = length == strspn(digits, "0123456789");
    char *end;
    locale_t locale = c_locale_enter();
    errno = 0;
    *value = is_integer ? (struct ffi_value){FFI_INT, .integer = strtoll(start, &end, 10)}
                        : (struct ffi_value){FFI_FLOAT, .real = strtod(start, &end)};
    bool overflows = errno == ERANGE && (is_integer || isinf(value->real));
    c_locale_leave(locale);
    if (length == 0 || end != digits + length || is_word_character(*end)) {
        return fail_syntax(lexer, "expected a parameter, a symbol, a decimal number, none, true, "
                                  "false, stream or a tuple");
    }
    if (overflows) {
        return fail_syntax(lexer, "the number is too large for 64 bits");
    }
    lexer->token = token_of(end);
    return TC_OK;
}

static tc_status parse_constant(struct lexer *lexer, struct ffi_value *value)
{
    if (lexer_accept(lexer, "none")) {
        *value = (struct ffi_value){.type = FFI_NONE};
    } else if (token_is(lexer->token, "true") || token_is(lexer->token, "false")) {
        *value = (struct ffi_value){FFI_BOOL, .integer = token_is(lexer_take(lexer), "true")};
    } else {
        return parse_number(lexer, value);
    }
    return TC_OK;
}

static tc_status parse_values(struct parser *parser, size_t *count);

/* The signature's names hide our own words, so a parameter may be called `stream`. */
static tc_status parse_value(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    struct convention *convention = parser->convention;
    if (convention->value_count == MAX_FFI_VALUES) {
        return fail_syntax(lexer, "a call has at most %d values", MAX_FFI_VALUES);
    }
    struct ffi_argument *value = &convention->values[convention->value_count++];
    if (token_is(lexer->token, "(")) {
        value->source = FROM_ITEMS;
        return ++parser->tuple_count > MAX_FFI_TUPLES
                   ? fail_syntax(lexer, "a call has at most %d tuples", MAX_FFI_TUPLES)
                   : parse_values(parser, &value->item_count);
    }
    if (signature_find_param(parser->signature, lexer->token)) {
        value->source = FROM_PARAM;
        return parse_param(parser, false, &value->param);
    }
    const struct symbol *symbol = signature_find_symbol(parser->signature, lexer->token);
    if (symbol || token_is(lexer->token, "stream")) {
        *value = (struct ffi_argument){symbol ? FROM_SYMBOL : FROM_STREAM, .symbol = symbol};
        lexer_take(lexer);
        return TC_OK;
    }
    value->source = FROM_CONSTANT;
    return parse_constant(lexer, &value->constant);
}

/* As in Python, a comma may follow the last. */
static tc_status parse_values(struct parser *parser, size_t *count)
{
    *count = 0;
    TRY(lexer_expect(&parser->lexer, "("));
    while (!token_is(parser->lexer.token, ")")) {
        TRY(parse_value(parser));
        ++*count;
        if (!lexer_accept(&parser->lexer, ",")) {
            break;
        }
    }
    return lexer_expect(&parser->lexer, ")");
}

tc_status convention_parse(const char *text, const struct signature *signature,
                           struct convention *convention)
{
    struct parser parser = {lexer_start("launch", text), signature, .convention = convention};
    *convention = (struct convention){0};
    if (parser.lexer.token.kind != TOKEN_WORD) {
        return fail_syntax(&parser.lexer, "expected the name of a function");
    }
    convention->function = lexer_take(&parser.lexer);
    TRY(parse_values(&parser, &convention->argument_count));
    if (lexer_accept(&parser.lexer, "returns")) {
        TRY(parse_tensors(&parser, &convention->results));
    }
    if (lexer_accept(&parser.lexer, "allocates")) {
        TRY(parse_param(&parser, true, &convention->scratch));
    }
    if (lexer_accept(&parser.lexer, "pinned")) {
        memset(parser.is_used, 0, sizeof parser.is_used);
        TRY(parse_tensors(&parser, &convention->pinned));
    }
    if (parser.lexer.token.kind != TOKEN_END) {
        return fail_syntax(&parser.lexer, "expected 'returns', 'allocates', 'pinned' or the end");
    }
    return TC_OK;
}

void convention_default(const struct signature *signature, bool returns, bool allocates,
                        struct convention *convention)
{
    *convention = (struct convention){.function = token_of("main")};
    for (size_t i = 0; allocates && i < signature->param_count; i++) {
        if (signature->params[i].is_workspace) {
            convention->scratch = &signature->params[i];
        }
    }
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        bool is_result =
            returns && param->info.role == TC_ROLE_OUT && param->info.kind == TC_PARAM_TENSOR;
        if (param == convention->scratch) {
            continue;
        }
        if (is_result) {
            convention->results.items[convention->results.count++] = param;
        } else {
            convention->values[convention->value_count++] =
                (struct ffi_argument){FROM_PARAM, .param = param};
        }
    }
    convention->argument_count = convention->value_count;
}

bool convention_has_stream(const struct convention *convention)
{
    for (size_t i = 0; i < convention->value_count; i++) {
        if (convention->values[i].source == FROM_STREAM) {
            return true;
        }
    }
    return false;
}

bool convention_suits_first_release(const struct convention *convention)
{
    for (size_t i = 0; i < convention->value_count; i++) {
        if (convention->values[i].source != FROM_PARAM) {
            return false;
        }
    }
    return token_is(convention->function, "main") && convention->pinned.count == 0;
}

/* Uses the fewest digits that read back as the same number, and as a real one. */
static void print_real(double real, struct text *text)
{
    char digits[32];
    int precision = 1;
    locale_t locale = c_locale_enter();
    do {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
    } while (strtod(digits, NULL) != real && precision++ < DBL_DECIMAL_DIG);
    c_locale_leave(locale);
    text_add(text, "%s%s", digits, strpbrk(digits, ".ei") ? "" : ".0");
}

static void print_constant(struct ffi_value constant, struct text *text)
{
    if (constant.type == FFI_FLOAT) {
        print_real(constant.real, text);
    } else if (constant.type == FFI_INT) {
        text_add(text, "%" PRId64, constant.integer);
    } else if (constant.type == FFI_BOOL) {
        text_add(text, "%s", constant.integer ? "true" : "false");
    } else {
        text_add(text, "none");
    }
}

/* Returns the value that follows these and their items. */
static const struct ffi_argument *print_values(const struct ffi_argument *next, size_t count,
                                               struct text *text)
{
    text_add(text, "(");
    for (size_t i = 0; i < count; i++) {
        const struct ffi_argument *value = next++;
        text_add(text, "%s", i > 0 ? ", " : "");
        switch (value->source) {
        case FROM_PARAM:
            text_add(text, "%s", value->param->info.name);
            break;
        case FROM_SYMBOL:
            text_add(text, "%s", value->symbol->info.name);
            break;
        case FROM_CONSTANT:
            print_constant(value->constant, text);
            break;
        case FROM_STREAM:
            text_add(text, "stream");
            break;
        case FROM_ITEMS:
            next = print_values(next, value->item_count, text);
            break;
        }
    }
    text_add(text, ")");
    return next;
}

static void print_list(const char *word, const struct param_list *list, struct text *text)
{
    text_add(text, "%s(", word);
    for (size_t i = 0; i < list->count; i++) {
        text_add(text, "%s%s", i > 0 ? ", " : "", list->items[i]->info.name);
    }
    text_add(text, ")");
}

const char *convention_print(const struct convention *convention, struct arena *arena)
{
    struct text text = {0};
    text_add(&text, "%.*s", convention->function.length, convention->function.text);
    print_values(convention->values, convention->argument_count, &text);
    if (convention->results.count > 0) {
        print_list(" returns ", &convention->results, &text);
    }
    if (convention->scratch) {
        text_add(&text, " allocates %s", convention->scratch->info.name);
    }
    if (convention->pinned.count > 0) {
        print_list(" pinned ", &convention->pinned, &text);
    }
    return text_finish(&text, arena);
}
