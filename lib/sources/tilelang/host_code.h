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
    bool may_be_none;
    bool is_pinned;          /* it is host memory, of which the code asks the address on the GPU */
    unsigned read_strides;   /* a bit for each that the code looks at */
    unsigned packed_strides; /* and for each that it multiplies, to count sub-byte elements */
};

/* A call of a kernel or of the runtime, by name. */
struct host_call {
    const char *function;  /* with '_' for each '.' */
    const char *condition; /* under which it is made; NULL if it always is */
    const char **values;   /* an expression, or the name of a pointer; NULL if it is not known */
    size_t value_count;
};

struct host_code {
    struct host_value *values; /* the arguments, then the results in the order of allocation */
    size_t argument_count;
    size_t value_count;
    const char *scratch_bytes; /* an expression; NULL if it allocates none */
    bool scratch_is_obscure;   /* it allocates an amount that no signature can express */
    struct variables stride_variables;
    struct variables twins;   /* symbols that TileLang calls by the name of another */
    const char **assumptions; /* from T.assume, as TVM prints them */
    size_t assumption_count;

    /* Only for HOST_READ_CALLS. A call under a condition that is not understood is left out. */
    struct host_call *calls;
    size_t call_count;
    const char **products; /* that it works out in 32 bits, unless a symbol has 64 */
    size_t product_count;
};

enum host_reading { HOST_READ_AS_FORMERLY, HOST_READ_SIGNATURE, HOST_READ_CALLS };

/* `known` has the symbols that expressions may use, besides the scalar arguments. */
tc_status host_code_read(const char *source, const struct variables *known,
                         enum host_reading reading, struct arena *arena, struct host_code *code);

#endif
