/* Integer expressions over symbols, whose values lie in an array of words. */
#ifndef TC_MODEL_EXPR_H
#define TC_MODEL_EXPR_H

#include "base/text.h"
#include "model/dtype.h"
#include "model/lexer.h"

enum { MAX_EXPR_DEPTH = 64 };

struct symbol {
    tc_symbol_info info;
    struct range range;
    size_t slot;       /* of its value among the words */
    bool is_declared;  /* by `where name: type` */
    bool is_listed;    /* among the signature's symbols */
    bool is_dimension; /* a whole one, somewhere */
    bool is_stride;    /* a whole one, somewhere */
    bool in_shape;     /* part of some dimension */
    bool in_strides;   /* part of some stride */
};

/* So another layout of the same tensors could give it another value. */
static inline bool symbol_is_only_in_strides(const struct symbol *symbol)
{
    return symbol->in_strides && !symbol->in_shape && !symbol->info.is_param;
}

enum operation {
    EXPR_NUMBER,
    EXPR_SYMBOL,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_MODULO,
    EXPR_CEILDIV,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_EQUAL,
    EXPR_NOT_EQUAL,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST
};

struct expr {
    enum operation operation;
    int depth;
    int64_t number;
    struct symbol *symbol;
    const struct expr *left;
    const struct expr *right;
};

/* Where a parser gets its nodes and symbols. */
struct expr_scope {
    struct arena *arena;
    tc_status (*find_symbol)(struct lexer *lexer, void *context, struct symbol **symbol);
    void *context;
};

tc_status expr_parse(struct lexer *lexer, const struct expr_scope *scope, const struct expr **expr);

/* Two expressions and a relation. Its value is 1 if it holds, else 0. */
tc_status expr_parse_comparison(struct lexer *lexer, const struct expr_scope *scope,
                                const struct expr **expr);

/* Parsing what this prints gives the same tree. */
void expr_print(const struct expr *expr, struct text *text);

/* It is returned in registers, so evaluating a tree stores nothing. */
struct evaluation {
    int64_t value;
    bool is_valid;
};

/* For an expression that is neither a number nor a symbol. */
struct evaluation expr_evaluate_operation(const struct expr *expr, const int64_t *words);

/* False on overflow or division by zero. Most are leaves, which this reads without a call. */
static inline bool expr_evaluate(const struct expr *expr, const int64_t *words, int64_t *value)
{
    if (expr->operation <= EXPR_SYMBOL) {
        *value = expr->operation == EXPR_NUMBER ? expr->number : words[expr->symbol->slot];
        return true;
    }
    struct evaluation result = expr_evaluate_operation(expr, words);
    *value = result.value;
    return result.is_valid;
}

/* One operation on two values. Fails likewise. */
bool expr_apply(enum operation operation, int64_t a, int64_t b, int64_t *value);

/* scale * unknown + offset. `unknown` is NULL if the value is just the offset. */
struct linear {
    const struct symbol *unknown;
    int64_t scale;
    int64_t offset;
};

/* False unless, given the known words, the expression is linear in at most one symbol. */
bool expr_linear(const struct expr *expr, const int64_t *words, const bool *known,
                 struct linear *linear);

bool expr_equal(const struct expr *a, const struct expr *b);

/* Visits symbols from left to right, and stops at the first for which `test` is true. */
typedef bool (*symbol_test)(struct symbol *symbol, void *context);
bool expr_any_symbol(const struct expr *expr, symbol_test test, void *context);

#endif
