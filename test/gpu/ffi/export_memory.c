#include "gpu/ffi/export_memory.h"

#include "gpu/support/case_memory.h"
#include "gpu/support/gpu.h"

void reset_tensors(const struct export_call *call)
{
    for (size_t i = 0; i < call->saved->nargs; i++) {
        if (call->saved->tensors[i]) {
            reset_tensor(call->saved->tensors[i]);
        }
    }
    assert_cuda(cudaDeviceSynchronize());
}

void assert_results_are_right(const struct export_call *call)
{
    assert_cuda(cudaDeviceSynchronize());
    for (size_t i = 0; i < call->saved->nargs; i++) {
        if (call->saved->tensors[i]) {
            assert_tensor_is_right(call->saved->tensors[i],
                                   format("argument %zu of %s", i, call->real->name));
        }
    }
}
