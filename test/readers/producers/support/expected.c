#include "readers/producers/support/expected.h"

#include <string.h>

#include "support/assertions.h"

#define ANYWHERE ""
#define TVM_FFI "-tvm_ffi/"
#define RETURNS_OUTPUTS "-0.1.16-tvm_ffi/"

/* The first that fits counts. */
static const struct expected_kernel kernels[] = {
    {"saxpy", "host", "x: f32[n], y: f32[n], alpha: f32, z: f32[n]", ANYWHERE},
    {"main", "host", "x: f32[4], y: f32[4]", ANYWHERE},
    {"affine", "sm_90a", "X: f16[m, 64], alpha: f32, Bias: bf16[64], offset: i32, Y: f32[m, 64]",
     ANYWHERE},
    {"ragged", "sm_90a",
     "Starts: i32[b + 1], Values: f32[m * 2], Keep: bool[m, 100000], First: f32[b]", ANYWHERE},
    {"strided_copy", "sm_90a", "X: f32[m, 64] strides [pitch, 1], Y: f32[m, 64]", TVM_FFI},
    {"strided_copy", "sm_90a", "X: f32[m, 64], Y: f32[m, 64] where pitch: i32", ANYWHERE},
    {"increment", "sm_90a", "X: f32[1, 32], Y: f32[1, 32]", ANYWHERE},
    {"row_sums", "sm_90a", "X: f32[m, k], Sums: f32[m]", ANYWHERE},
    {"gemm", "sm_90a", "A: f16[1024, 1024], B: f16[1024, 1024], C: f16[1024, 1024]", ANYWHERE},
    {"gemm_dynamic", "sm_90a", "A: f16[m, 1024], B: f16[1024, 1024], C: f16[m, 1024]", ANYWHERE},
    {"split_k", "sm_90a", "A: f16[64, 1024], B: f16[1024, 64], C: f32[64, 64]", ANYWHERE},
    {"reverse_4k", "sm_90a", "X: f32[1024], Y: f32[1024]", ANYWHERE},
    {"reverse_64k", "sm_90a", "X: f32[16384], Y: f32[16384]", ANYWHERE},
    {"three_stages", "sm_90a",
     "Query: f32[128, 64], Key: f32[128, 64], optional UnusedMask: f32[128, 64], "
     "Bias: f32[128, 64], Value: f32[128, 64], scale: f32, Gate: f32[128, 64], "
     "optional UnusedTable: f32[128, 64], Residual: f32[128, 64], Weight: f32[128, 64], "
     "Scores: f32[128, 64], Mixed: f32[128, 64], optional UnusedLengths: f32[128, 64], "
     "Out: f32[128, 64]",
     TVM_FFI},
    {"three_stages", "sm_90a",
     "Query: f32[128, 64], Key: f32[128, 64], UnusedMask: f32[128, 64], Bias: f32[128, 64], "
     "Value: f32[128, 64], scale: f32, Gate: f32[128, 64], UnusedTable: f32[128, 64], "
     "Residual: f32[128, 64], Weight: f32[128, 64], Scores: f32[128, 64], Mixed: f32[128, 64], "
     "UnusedLengths: f32[128, 64], Out: f32[128, 64]",
     ANYWHERE},
    {"gemm_returning", "sm_90a",
     "unknown A: f16[m, 1024], unknown B: f16[1024, 1024], out C: f16[m, 1024]", RETURNS_OUTPUTS},
    {"gemm_returning", "sm_90a", "A: f16[m, 1024], B: f16[1024, 1024], C: f16[m, 1024]", TVM_FFI},
    /* Least was declared first, but no file says so. */
    {"extremes", "sm_90a", "out Most: f32[m], unknown X: f32[m, 2], out Least: f32[m]",
     RETURNS_OUTPUTS},
    {"mixed_extremes", "sm_90a", "out Least: f32[m], unknown X: f32[m, 2], out Most: f16[m]",
     RETURNS_OUTPUTS},
    {"strided_planes", "sm_90a", "X: f32[b, m, 32] strides [m * pitch, pitch, 1], Y: f32[b, m, 32]",
     TVM_FFI},
    {"cluster_ranks", "sm_90a", "X: f32[8, 32], Y: f32[8, 32]", TVM_FFI},
    {"grid_sync", "sm_90a", "X: f32[64, 32], Doubled: f32[64, 32], Y: f32[64, 32]", TVM_FFI},
    {"dependent_launch", "sm_90a", "X: f32[64, 32], Doubled: f32[64, 32], Y: f32[64, 32]", TVM_FFI},
    {"global_scratch", "sm_90a",
     "X: f32[m, 32], Y: f32[m, 32], workspace _scratch: u8[4 * (m * 32) + 128 + 256] wide",
     TVM_FFI},
    {"l2_window", "sm_90a", "X: f32[64, 32], Y: f32[64, 32]", TVM_FFI},
};

const struct expected_kernel *expected_kernel(const char *name, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (strcmp(kernels[i].name, name) == 0 && strstr(path, kernels[i].only_in)) {
            return &kernels[i];
        }
    }
    fail_test("no kernel called \"%s\" is expected at %s", name, path);
}
