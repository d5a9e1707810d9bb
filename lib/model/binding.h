/* Finds the values of a signature's symbols from the tensors of one call. It checks nothing. */
#ifndef TC_MODEL_BINDING_H
#define TC_MODEL_BINDING_H

#include "model/layout.h"

enum input_kind {
    INPUT_OPAQUE, /* a scalar, a raw pointer or a workspace */
    INPUT_TENSOR,
    INPUT_LEFT_OUT,
    INPUT_UNALLOCATED
};

struct input {
    enum input_kind kind;
    int packing; /* the parameter's elements in each of the tensor's */
    const tc_tensor *tensor;
};

struct binding {
    const struct signature *signature;
    int64_t *words;
    bool known[FRAME_WORDS];
    struct input inputs[MAX_PARAMS]; /* by slot */
    bool used_idle_stride;
};

/* A stride is idle, and may hold anything, if its dimension is 1 or its tensor is empty. */
enum idle_strides { TRUST_IDLE_STRIDES, REPLACE_IDLE_STRIDES };

void binding_start(struct binding *binding, const struct signature *signature, struct frame *frame);

static inline void binding_set(struct binding *binding, size_t slot, int64_t value)
{
    binding->words[slot] = value;
    binding->known[slot] = true;
}

/* Solves what the tensors determine, and zeroes what only left-out parameters mention. */
void binding_solve(struct binding *binding, enum idle_strides idle_strides);

/* Whether a symbol that is still open will get its value from binding_lay_out_unallocated. */
bool binding_will_lay_out(const struct binding *binding, const struct symbol *symbol);

/* Gives tensors that do not exist yet compact strides, where theirs are still open. */
void binding_lay_out_unallocated(struct binding *binding);

/* A tensor's dimension and stride, counted in the parameter's elements. */
int64_t input_extent(const struct input *input, int axis);
int64_t input_stride(const struct input *input, int axis);
bool input_stride_is_idle(const struct input *input, int axis);

#endif
