/* The calls of a tc_sweep: one set of arguments, which is moved from value to value. */
#ifndef TC_MODEL_COVERAGE_SWEEP_H
#define TC_MODEL_COVERAGE_SWEEP_H

#include "model/coverage/formula.h"

struct swept_arg {
    const struct expr *integer; /* NULL unless it is one */
    const struct expr *shape[TC_MAX_RANK];
    const struct expr *strides[TC_MAX_RANK]; /* all NULL if compact */
    tc_tensor tensor;
    tc_shape layout;
};

struct sweep {
    const tc_sweep *request;
    tc_device device;
    tc_arg *args; /* the last is a workspace without limit */
    struct swept_arg *swept;
    size_t nargs;
};

/* Fails with ARGUMENT if the signature and the symbols do not go together. */
tc_status sweep_start(const tc_sweep *request, tc_device device, struct arena *arena,
                      struct sweep *sweep);

static inline int64_t sweep_value(const struct sweep *sweep, size_t index)
{
    return sweep->request->first + (int64_t)index * sweep->request->step;
}

/* Sets the arguments. False if there is no such call, as when a dimension would be negative. */
bool sweep_move(const struct sweep *sweep, size_t index);

#endif
