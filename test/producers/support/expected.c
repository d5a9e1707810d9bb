#include "producers/support/expected.h"

#include <string.h>

#include "support/assertions.h"

static const struct expected_kernel kernels[] = {
    {"saxpy", "host", "x: f32[n], y: f32[n], alpha: f32, z: f32[n]"},
    {"main", "host", "x: f32[4], y: f32[4]"},
    {"affine", "sm_90a", "X: f16[m, 64], alpha: f32, Bias: bf16[64], offset: i32, Y: f32[m, 64]"},
    {"ragged", "sm_90a",
     "Starts: i32[b + 1], Values: f32[m * 2], Keep: bool[m, 100000], First: f32[b]"},
    {"strided_copy", "sm_90a", "X: f32[m, 64], Y: f32[m, 64] where pitch: i32"},
    {"increment", "sm_90a", "X: f32[1, 32], Y: f32[1, 32]"},
    {"row_sums", "sm_90a", "X: f32[m, k], Sums: f32[m]"},
    {"gemm", "sm_90a", "A: f16[1024, 1024], B: f16[1024, 1024], C: f16[1024, 1024]"},
    {"gemm_dynamic", "sm_90a", "A: f16[m, 1024], B: f16[1024, 1024], C: f16[m, 1024]"},
    {"split_k", "sm_90a", "A: f16[64, 1024], B: f16[1024, 64], C: f32[64, 64]"},
    {"reverse_4k", "sm_90a", "X: f32[1024], Y: f32[1024]"},
    {"reverse_64k", "sm_90a", "X: f32[16384], Y: f32[16384]"},
    {"three_stages", "sm_90a",
     "Query: f32[128, 64], Key: f32[128, 64], UnusedMask: f32[128, 64], Bias: f32[128, 64], "
     "Value: f32[128, 64], scale: f32, Gate: f32[128, 64], UnusedTable: f32[128, 64], "
     "Residual: f32[128, 64], Weight: f32[128, 64], Scores: f32[128, 64], Mixed: f32[128, 64], "
     "UnusedLengths: f32[128, 64], Out: f32[128, 64]"},
};

const struct expected_kernel *expected_kernel(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (strcmp(kernels[i].name, name) == 0) {
            return &kernels[i];
        }
    }
    fail_test("no kernel is called \"%s\"", name);
}
