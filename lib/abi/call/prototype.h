/* The C prototype of the function that launches a kernel, which is call() unless it is named. */
#ifndef TC_ABI_CALL_PROTOTYPE_H
#define TC_ABI_CALL_PROTOTYPE_H

#include "model/signature.h"

enum { MAX_C_ARGUMENTS = MAX_PARAMS + MAX_SYMBOLS + 1 };

enum c_kind { C_POINTER, C_INTEGER, C_REAL, C_STREAM };

struct c_argument {
    enum c_kind kind;
    tc_dtype dtype;    /* of an integer or a real */
    struct token name; /* points into the text or the signature that it came from */
    size_t slot;       /* set by prototype_bind */
};

struct prototype {
    struct token name;
    bool returns_void;
    bool init_returns_void; /* as it does wherever call() does */
    bool uses_init;         /* call() always does, if it is there; another, if it is declared */
    bool uses_last_error;   /* likewise */
    size_t count;
    struct c_argument arguments[MAX_C_ARGUMENTS];
};

/* Whether the text starts with a type and a name, as no other launch description does. */
bool is_prototype(const char *text);

/*
 * Reads a declaration up to its closing parenthesis. Declarations of init() and
 * get_last_error() may come first. Bad text is TC_ERROR_ARGUMENT.
 */
tc_status prototype_parse(const char *text, struct prototype *prototype);

/* The start of the last line of a C source that declares call(), or NULL. */
const char *prototype_find(const char *source);

/* The prototype that a library has by convention. */
void prototype_default(const struct signature *signature, struct prototype *prototype);

/* Finds each argument's word by its name, and checks that its type suits. */
tc_status prototype_bind(struct prototype *prototype, const struct signature *signature);

/* Whether the function has another name than call. */
bool prototype_is_named(const struct prototype *prototype);

bool prototype_has_stream(const struct prototype *prototype);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *prototype_print(const struct prototype *prototype, struct arena *arena);

#endif
