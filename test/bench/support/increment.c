#include "bench/support/increment.h"

#include <string.h>

#include "support/test.h"

tc_kernel_file increment_file(const char *abi)
{
    tc_kernel_file file = {sizeof file, .signature = "X: f32[1, 32], out Y: f32[1, 32]"};
    if (strcmp(abi, "cubin") == 0) {
        file.path = build_path("test/bench/kernels/increment.cubin");
        file.launch = "increment_kernel<<<1, 32>>>(X, Y)";
        return file;
    }
    const char *backend = strcmp(abi, "call") == 0 ? "cython" : "tvm_ffi";
    file.path = stored_binary(build_path(format("newest-%s/cache", backend)), "increment");
    return file;
}
