/* Integer expressions in the C that TVM and TileLang generate. */
#ifndef TC_SOURCES_TILELANG_C_EXPRESSION_H
#define TC_SOURCES_TILELANG_C_EXPRESSION_H

#include "model/lexer.h"

struct c_scope {
    struct arena *arena;
    /* What an identifier is in a signature, or NULL if that is not known. */
    const char *(*resolve)(struct token name, void *context);
    /* NULL, or is told of each product that no cast has widened, and that may so overflow. */
    void (*note_product)(const char *product, void *context);
    void *context;
    bool knows_only_arithmetic; /* as release 0.1 did */
    size_t spelled_size;        /* of all that it has spelled so far, understood or not */
};

/*
 * The operand, or the whole expression, at the start of `source` as signatures spell it; NULL if
 * they cannot. A truth becomes 0 or 1. `rest` may be NULL, and else is set to what follows.
 */
const char *c_operand(const char *source, struct c_scope *scope);
const char *c_expression(const char *source, struct c_scope *scope, const char **rest);

/* Any of the three may be NULL, and then so is the result. */
const char *c_choice(const char *truth, const char *if_true, const char *if_false,
                     struct c_scope *scope);

/*
 * A number that two expressions of a signature share if they agree: their value at an arbitrary
 * point, or else a hash of the text. Point 0 has large values and point 1 the next ones, which a
 * stride that is rounded up cannot both match. Point 2 has small ones, which show a lower bound.
 * If memory runs out, it marks the arena.
 */
enum { FINGERPRINT_POINTS = 3 };
int64_t expression_fingerprint(const char *text, int point, struct arena *arena);

#endif
