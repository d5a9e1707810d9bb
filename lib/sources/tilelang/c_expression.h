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
};

/* The operand at the start of `source`, as signatures spell it; NULL if they cannot. */
const char *c_operand(const char *source, const struct c_scope *scope);

/* Whether two expressions of a signature agree, going by their values at one arbitrary point. */
bool expressions_agree(const char *a, const char *b, struct arena *arena);

#endif
