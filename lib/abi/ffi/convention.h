/*
 * Which function of a library is called, and with what. This is the ABI's launch description:
 *
 *     main(A, B) returns (C) allocates scratch pinned (B)
 *     norm(x, y, n, none, 1e-05, (true, 3), stream)
 */
#ifndef TC_ABI_FFI_CONVENTION_H
#define TC_ABI_FFI_CONVENTION_H

#include "abi/ffi/objects.h"
#include "model/signature.h"

/* The values of a call include its tuples and all that they hold. */
enum { MAX_FFI_VALUES = 192, MAX_FFI_TUPLES = 16 };

struct param_list {
    const struct param *items[MAX_PARAMS];
    size_t count;
};

enum source_of_value { FROM_PARAM, FROM_SYMBOL, FROM_CONSTANT, FROM_STREAM, FROM_ITEMS };

struct ffi_argument {
    enum source_of_value source;
    union {
        const struct param *param;
        const struct symbol *symbol;
        struct ffi_value constant;
        size_t item_count; /* of a tuple */
    };
};

struct convention {
    struct token function;
    struct ffi_argument values[MAX_FFI_VALUES]; /* as written, so a tuple precedes its items */
    size_t value_count;
    size_t argument_count;       /* of the values that are in no tuple */
    struct param_list results;   /* the host code allocates these, in this order */
    const struct param *scratch; /* the workspace that serves its other allocations, or NULL */
    struct param_list pinned;    /* arguments that it takes as host memory */
};

/* Bad text is TC_ERROR_ARGUMENT. The convention borrows the text. */
tc_status convention_parse(const char *text, const struct signature *signature,
                           struct convention *convention);

/*
 * Calls `main` with the parameters as declared, less the `out` ones if it returns any, and the last
 * workspace if it allocates.
 */
void convention_default(const struct signature *signature, bool returns, bool allocates,
                        struct convention *convention);

bool convention_has_stream(const struct convention *convention);

/* Release 0.1 could only call `main`, and pass it parameters. */
bool convention_suits_first_release(const struct convention *convention);

/* The canonical text. Ids hash it, so it must never change for the same input. */
const char *convention_print(const struct convention *convention, struct arena *arena);

#endif
