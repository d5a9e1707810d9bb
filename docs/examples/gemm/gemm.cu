/*
 * D = ACTIVATION(A B^T + C), by CUTLASS. C is a bias with one value for each column, or with
 * RESIDUAL a whole matrix.
 */
#include <cutlass/epilogue/thread/linear_combination_generic.h>
#include <cutlass/gemm/device/gemm.h>

#include "../cutlass_run.hpp"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
namespace epilogue = cutlass::epilogue::thread;

constexpr int STAGES = 4;

using Epilogue =
    epilogue::LinearCombinationGeneric<epilogue::ACTIVATION, half_t, ALIGNMENT, float, float>;

using Gemm = cutlass::gemm::device::Gemm<
    half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<TILE_M, TILE_N, 32>, GemmShape<TILE_M / 2, TILE_N / 2, 32>,
    GemmShape<16, 8, 16>, Epilogue, cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<8>,
    STAGES, ALIGNMENT, ALIGNMENT>;

extern "C" int call(const half_t *a, const half_t *b, const half_t *c, half_t *d, int m, int k,
                    int n, cudaStream_t stream)
{
    const int c_stride = RESIDUAL ? n : 0; /* with 0, every row is the bias */
    const float alpha = 1, beta = 1;
    return run<Gemm>({{m, n, k}, {a, k}, {b, k}, {c, c_stride}, {d, n}, {alpha, beta}}, stream);
}
