/* What the default backend's host source says that the params file does not. */
#ifndef TC_SOURCES_TILELANG_HOST_CODE_H
#define TC_SOURCES_TILELANG_HOST_CODE_H

#include "sources/tilelang/params.h"

/* An argument or a result. Whatever the source does not show is NULL, or -1. */
struct host_value {
    const char *name;
    const char *variable; /* that holds it */
    struct token shape_variable;
    struct token strides_variable;
    bool is_memory;
    const char *dtype;
    int ndim;
    const char *shape[TC_MAX_RANK];
    const char *strides[TC_MAX_RANK];
};

struct host_code {
    struct host_value *values; /* the arguments, then the results in the order of allocation */
    size_t argument_count;
    size_t value_count;
    const char *scratch_bytes; /* an expression; NULL if it allocates none */
    bool scratch_is_obscure;   /* it allocates an amount that no signature can express */
    struct variables stride_variables;
    const char **assumptions; /* from T.assume, as TVM prints them */
    size_t assumption_count;
};

/* `known` has the symbols that expressions may use, besides the scalar arguments. */
tc_status host_code_read(const char *source, const struct variables *known, struct arena *arena,
                         struct host_code *code);

#endif
