/*
 * D = A B^T + bias, by CUTLASS, for a long k and few tiles. SPLITS blocks share each tile, and a
 * second kernel adds up what they leave in the caller's workspace.
 */
#include <cutlass/gemm/device/gemm_splitk_parallel.h>

#include "../cutlass_run.hpp"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Gemm = cutlass::gemm::device::GemmSplitKParallel<
    half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<64, 128, 64>, GemmShape<32, 64, 64>, GemmShape<16, 8, 16>>;

extern "C" int call(const half_t *a, const half_t *b, const half_t *bias, half_t *d,
                    float *partial_sums, int m, int k, int n, cudaStream_t stream)
{
    const float alpha = 1, beta = 1;
    return run<Gemm>({{m, n, k}, {a, k}, {b, k}, {bias, 0}, {d, n}, {alpha, beta}, SPLITS}, stream,
                     partial_sums);
}
