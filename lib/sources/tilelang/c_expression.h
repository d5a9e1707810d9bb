/* Integer expressions in the C that TVM generates, which puts parentheses around every operation.
 */
#ifndef TC_SOURCES_TILELANG_C_EXPRESSION_H
#define TC_SOURCES_TILELANG_C_EXPRESSION_H

#include "model/lexer.h"

struct c_scope {
    struct arena *arena;
    /* What an identifier is in a signature, or NULL if that is not known. */
    const char *(*resolve)(struct token name, void *context);
    void *context;
    size_t spelled_size; /* of all its operands so far, understood or not */
};

/* The operand at the start of `source`, as signatures spell it; NULL if they cannot. */
const char *c_operand(const char *source, struct c_scope *scope);

/*
 * A number that two expressions of a signature share if they agree: their value at one arbitrary
 * point, or else a hash of the text. If memory runs out, it marks the arena.
 */
int64_t expression_fingerprint(const char *text, struct arena *arena);

#endif
