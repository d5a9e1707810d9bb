/* Expressions from and to text. */
#include <inttypes.h>

#include "model/expr.h"

enum level { LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_OPERAND };

static const struct {
    const char *spelling;
    enum level level;
} syntax[] = {
    [EXPR_NUMBER] = {NULL, LEVEL_OPERAND},
    [EXPR_SYMBOL] = {NULL, LEVEL_OPERAND},
    [EXPR_ADD] = {"+", LEVEL_SUM},
    [EXPR_SUBTRACT] = {"-", LEVEL_SUM},
    [EXPR_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [EXPR_DIVIDE] = {"//", LEVEL_PRODUCT},
    [EXPR_MODULO] = {"%", LEVEL_PRODUCT},
    [EXPR_CEILDIV] = {"ceildiv", LEVEL_OPERAND},
    [EXPR_MIN] = {"min", LEVEL_OPERAND},
    [EXPR_MAX] = {"max", LEVEL_OPERAND},
    [EXPR_EQUAL] = {"==", LEVEL_COMPARISON},
    [EXPR_NOT_EQUAL] = {"!=", LEVEL_COMPARISON},
    [EXPR_LESS] = {"<", LEVEL_COMPARISON},
    [EXPR_AT_MOST] = {"<=", LEVEL_COMPARISON},
    [EXPR_GREATER] = {">", LEVEL_COMPARISON},
    [EXPR_AT_LEAST] = {">=", LEVEL_COMPARISON},
};

struct parser {
    struct lexer *lexer;
    const struct expr_scope *scope;
    int nesting;
};

static tc_status parse_level(struct parser *parser, enum level level, const struct expr **expr);
static tc_status parse_operand(struct parser *parser, const struct expr **expr);

static bool accept_operation(struct parser *parser, enum level level, enum operation *operation)
{
    for (*operation = EXPR_ADD; *operation <= EXPR_AT_LEAST; (*operation)++) {
        if (syntax[*operation].level == level &&
            lexer_accept(parser->lexer, syntax[*operation].spelling)) {
            return true;
        }
    }
    return false;
}

static tc_status fail_too_deep(const struct parser *parser)
{
    return fail_syntax(parser->lexer, "the expression nests more than %d deep", MAX_EXPR_DEPTH);
}

static tc_status make(struct parser *parser, struct expr node, const struct expr **expr)
{
    if (node.left && node.right) {
        node.depth = 1 + (node.left->depth > node.right->depth ? node.left : node.right)->depth;
    }
    if (node.depth > MAX_EXPR_DEPTH) {
        return fail_too_deep(parser);
    }
    *expr = arena_copy(parser->scope->arena, &node, 1, sizeof node);
    return *expr ? TC_OK : fail_no_memory();
}

static tc_status parse_sum_before(struct parser *parser, const char *end, const struct expr **expr)
{
    TRY(parse_level(parser, LEVEL_SUM, expr));
    return lexer_expect(parser->lexer, end);
}

/* Passes over the module in triton.cdiv(...) or T.ceildiv(...). */
static bool advance_to_function(struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    if (ahead.token.kind == TOKEN_WORD && token_is(lexer_peek(&ahead), ".")) {
        lexer_take(&ahead);
        lexer_take(&ahead);
    }
    if (ahead.token.kind != TOKEN_WORD || !token_is(lexer_peek(&ahead), "(")) {
        return false;
    }
    *lexer = ahead;
    return true;
}

static tc_status parse_function(struct parser *parser, const struct expr **expr)
{
    struct expr node = {.operation = EXPR_CEILDIV};
    bool is_tritons = lexer_accept(parser->lexer, "cdiv");
    if (!is_tritons && !accept_operation(parser, LEVEL_OPERAND, &node.operation)) {
        return fail_syntax(parser->lexer, "the only functions are ceildiv, min and max");
    }
    lexer_take(parser->lexer);
    TRY(parse_sum_before(parser, ",", &node.left));
    TRY(parse_sum_before(parser, ")", &node.right));
    return make(parser, node, expr);
}

static tc_status parse_negation(struct parser *parser, const struct expr **expr)
{
    static const struct expr zero = {.operation = EXPR_NUMBER};
    const struct expr *operand = NULL;
    TRY(parse_operand(parser, &operand));
    if (operand->operation == EXPR_NUMBER) {
        return make(parser, (struct expr){.number = -operand->number}, expr);
    }
    return make(parser, (struct expr){EXPR_SUBTRACT, .left = &zero, .right = operand}, expr);
}

static tc_status parse_leaf(struct parser *parser, const struct expr **expr)
{
    struct lexer *lexer = parser->lexer;
    struct expr node = {.operation = EXPR_NUMBER};
    if (lexer->token.kind == TOKEN_WORD) {
        node.operation = EXPR_SYMBOL;
        TRY(parser->scope->find_symbol(lexer, parser->scope->context, &node.symbol));
    } else if (lexer->token.kind == TOKEN_NUMBER) {
        TRY(lexer_take_number(lexer, &node.number));
    } else {
        return fail_syntax(lexer, "expected a number or a symbol");
    }
    return make(parser, node, expr);
}

static tc_status parse_operand(struct parser *parser, const struct expr **expr)
{
    struct lexer *lexer = parser->lexer;
    if (parser->nesting > MAX_EXPR_DEPTH) {
        return fail_too_deep(parser);
    }
    parser->nesting++;
    tc_status status;
    if (lexer_accept(lexer, "(")) {
        status = parse_sum_before(parser, ")", expr);
    } else if (lexer_accept(lexer, "-")) {
        status = parse_negation(parser, expr);
    } else if (advance_to_function(lexer)) {
        status = parse_function(parser, expr);
    } else {
        status = parse_leaf(parser, expr);
    }
    parser->nesting--;
    if (status == TC_OK && token_is(lexer->token, "/")) {
        return fail_syntax(lexer, "write '//' to divide");
    }
    return status;
}

static tc_status parse_level(struct parser *parser, enum level level, const struct expr **expr)
{
    if (level == LEVEL_OPERAND) {
        return parse_operand(parser, expr);
    }
    struct expr node = {0};
    TRY(parse_level(parser, level + 1, expr));
    while (accept_operation(parser, level, &node.operation)) {
        node.left = *expr;
        TRY(parse_level(parser, level + 1, &node.right));
        TRY(make(parser, node, expr));
    }
    return TC_OK;
}

tc_status expr_parse(struct lexer *lexer, const struct expr_scope *scope, const struct expr **expr)
{
    struct parser parser = {lexer, scope, 0};
    return parse_level(&parser, LEVEL_SUM, expr);
}

tc_status expr_parse_comparison(struct lexer *lexer, const struct expr_scope *scope,
                                const struct expr **expr)
{
    struct parser parser = {lexer, scope, 0};
    struct expr node = {0};
    TRY(parse_level(&parser, LEVEL_SUM, &node.left));
    if (!accept_operation(&parser, LEVEL_COMPARISON, &node.operation)) {
        return fail_syntax(lexer, "expected one of == != < <= > >=");
    }
    TRY(parse_level(&parser, LEVEL_SUM, &node.right));
    return make(&parser, node, expr);
}

static void print_operand(const struct expr *expr, enum level loosest, struct text *text)
{
    if (syntax[expr->operation].level >= loosest) {
        expr_print(expr, text);
        return;
    }
    text_add(text, "(");
    expr_print(expr, text);
    text_add(text, ")");
}

void expr_print(const struct expr *expr, struct text *text)
{
    const char *spelling = syntax[expr->operation].spelling;
    enum level level = syntax[expr->operation].level;
    if (expr->operation == EXPR_NUMBER) {
        text_add(text, "%" PRId64, expr->number);
    } else if (expr->operation == EXPR_SYMBOL) {
        text_add(text, "%s", expr->symbol->info.name);
    } else if (level == LEVEL_OPERAND) {
        text_add(text, "%s(", spelling);
        expr_print(expr->left, text);
        text_add(text, ", ");
        expr_print(expr->right, text);
        text_add(text, ")");
    } else {
        print_operand(expr->left, level, text);
        text_add(text, " %s ", spelling);
        print_operand(expr->right, level + 1, text);
    }
}
