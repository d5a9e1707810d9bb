/* What the two halves of the fast check share: making a plan, and following it. */
#ifndef TC_MODEL_FAST_CHECK_PLAN_H
#define TC_MODEL_FAST_CHECK_PLAN_H

#include <string.h>

#include "base/hash.h"
#include "model/fast_check.h"
#include "model/layout.h"

/* One dimension, stride or integer: it either sets a word, or must equal a word plus `offset`. */
struct term {
    int64_t offset;
    uint64_t max; /* of the word that it sets; 0 if it compares */
    size_t slot;
};

/* The commonest parameters each get code of their own, with the loop over axes unrolled. */
enum form {
    FORM_OTHER,
    FORM_F32,
    FORM_TENSOR,
    FORM_COMPACT_1, /* a compact tensor of that rank */
    FORM_COMPACT_2,
    FORM_COMPACT_3,
    FORM_COMPACT_4,
    FORM_KNOWN_1, /* and one that sets no word */
    FORM_KNOWN_2,
    FORM_KNOWN_3,
    FORM_KNOWN_4
};

enum { MAX_UNROLLED_RANK = 4 };

struct argument_check {
    enum form form;
    int64_t kind; /* of the argument */
    size_t slot;
    uint64_t rank_and_dtype; /* the bytes of those two adjacent fields of a tc_tensor */
    uintptr_t misalignment;  /* a mask */
    int64_t max_span;
    const struct term *shape;
    const struct term *strides; /* NULL if compact */
    int64_t rank;
    struct range range; /* of an integer */
    bool sets_integer;
    bool is_unbounded_pointer; /* so a tensor of any size may stand for it */
    const struct param *param;
};

/* A dimension or stride that is more than a symbol and an offset waits in a spare word. */
struct deferred_check {
    const struct expr *expr;
    size_t slot;
};

struct fast_check {
    const struct signature *signature;
    struct argument_check *steps;
    size_t step_count;
    size_t first_tensor; /* step_count if there is none */
    struct deferred_check *formulas;
    size_t formula_count;
    struct hash tensor_checks; /* of all that the steps do with tensors; zero if it is not known */
    bool takes_tensors;        /* they set every symbol */
    bool takes_pointers;       /* every static tensor is valid and not empty */
    bool has_tail;             /* formulas, constraints, limits or a workspace */
    bool has_dynamic_tensor;
    bool has_narrow_workspace;
    bool takes_symbol_from_stride; /* which may be an idle one, and so have other values too */
    bool on_gpu;
    bool is_plain; /* it takes tensors, has some, and has no tail */
};

static inline uint64_t load_bytes(const void *address)
{
    uint64_t bytes;
    memcpy(&bytes, address, sizeof bytes);
    return bytes;
}

static inline uint64_t rank_and_dtype_of(const tc_tensor *tensor)
{
    _Static_assert(offsetof(tc_tensor, dtype) == offsetof(tc_tensor, ndim) + 4, "adjacent");
    return load_bytes((const char *)tensor + offsetof(tc_tensor, ndim));
}

#endif
