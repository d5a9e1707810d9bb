/* What the CUTLASS recipes share: running an operation, and saying why it failed. */
#pragma once

#include <cutlass/cutlass.h>

static thread_local cutlass::Status last_status;

template <typename Operation>
static int run(const typename Operation::Arguments &arguments, cudaStream_t stream,
               void *workspace = nullptr)
{
    last_status = Operation::can_implement(arguments);
    if (last_status == cutlass::Status::kSuccess) {
        last_status = Operation()(arguments, workspace, stream);
    }
    return last_status == cutlass::Status::kSuccess ? 0 : -1;
}

extern "C" const char *get_last_error(void)
{
    return cutlassGetStatusString(last_status);
}
