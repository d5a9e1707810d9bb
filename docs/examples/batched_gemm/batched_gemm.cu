/* D[i] = A[i] B[i]^T for each i of a batch, by CUTLASS. */
#include <cutlass/gemm/device/gemm_batched.h>

#include "../cutlass_run.hpp"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Gemm =
    cutlass::gemm::device::GemmBatched<half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor,
                                       float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
                                       GemmShape<TILE, TILE, 32>, GemmShape<TILE / 2, TILE / 2, 32>,
                                       GemmShape<16, 8, 16>>;

extern "C" int call(const half_t *a, const half_t *b, half_t *d, int batch, int m, int k, int n,
                    cudaStream_t stream)
{
    const int a_size = m * k, b_size = n * k, d_size = m * n;
    const float alpha = 1, beta = 0; /* so the matrix to add, for which D stands in, is not read */
    return run<Gemm>({{m, n, k},
                      {a, k},
                      a_size,
                      {b, k},
                      b_size,
                      {d, n},
                      d_size,
                      {d, n},
                      d_size,
                      {alpha, beta},
                      batch},
                     stream);
}
