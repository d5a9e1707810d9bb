/* Turns text from a cache into pieces of source that mean the same in C and in C++. */
#ifndef TOOL_CODE_C_TEXT_H
#define TOOL_CODE_C_TEXT_H

#include <stddef.h>

/* The identifiers in use. Starts zeroed. */
struct c_scope {
    const char **names;
    size_t count;
};

/* Returns an identifier as like `wanted` as the language and the scope allow, and claims it. */
const char *c_identifier(struct c_scope *scope, const char *wanted);

/* With its quotes. */
const char *c_string_literal(const char *text);

/* Lines that each start with " * ", and cannot end the comment that they are put in. */
const char *c_comment_lines(const char *text);

#endif
