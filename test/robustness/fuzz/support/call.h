/* Random calls that suit a signature, or nearly. Their addresses are made up. */
#ifndef TEST_FUZZ_SUPPORT_CALL_H
#define TEST_FUZZ_SUPPORT_CALL_H

#include "model/signature.h"

/* Its arrays last as long as the input. */
struct call {
    tc_arg *args;
    size_t count;
    tc_device device;
    tc_tensor *tensors; /* by position */
    tc_shape *shapes;
};

/* Mostly small and round, and sometimes at the edge of a type. */
int64_t random_size(void);

/* False if none of the values that it tried suit the signature. */
bool make_up_call(const struct signature *signature, struct call *call);

/* Changes one thing about one argument. */
void disturb_call(struct call *call);

#endif
