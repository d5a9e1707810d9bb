/* A kernel's arguments, from the header of its function in Triton's IR. Nothing else has them. */
#ifndef TC_SOURCES_TRITON_IR_H
#define TC_SOURCES_TRITON_IR_H

#include "model/signature.h"

enum ir_kind { IR_UNKNOWN, IR_POINTER, IR_SCALAR, IR_DESCRIPTOR };

struct ir_argument {
    const char *name;   /* one word, which no other argument has */
    struct token value; /* what the body calls it, after the '%'; it lies in the source */
    enum ir_kind kind;
    tc_dtype dtype;  /* integers have no sign in the IR, and are taken as signed */
    int rank;        /* of a descriptor, which stands also for the sizes and strides after it */
    int64_t divisor; /* of an address or an integer; 1 unless the code assumes more */
    bool is_small;   /* on an AMD GPU, the code reaches its memory with 32-bit offsets */
};

struct ir_function {
    struct ir_argument arguments[MAX_PARAMS];
    size_t count;
    const char *body;    /* in the source, just after the arguments */
    const char *mystery; /* says what the first type or attribute is that we do not know; or NULL */
};

tc_status ir_read_function(const char *source, struct arena *arena, struct ir_function *function);

/* The name of a value, from just after its '%'. */
struct token ir_value_at(const char *text);

bool ir_has_argument(const struct ir_function *function, const char *name);

/* Whether this is the name that an argument gets when Triton gave it none of its own. */
bool ir_is_numbered(const char *name, size_t position);

#endif
