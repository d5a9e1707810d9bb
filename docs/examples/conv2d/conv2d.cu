/*
 * A convolution of NHWC images, as CUTLASS's implicit GEMM. PASS says which tensor is computed from
 * the other two: the output (FORWARD), or the gradient of the input or of the filters.
 */
#include <cutlass/conv/kernel/default_conv2d_dgrad.h>
#include <cutlass/conv/kernel/default_conv2d_fprop.h>
#include <cutlass/conv/kernel/default_conv2d_wgrad.h>

/* It needs the kernels first. */
#include <cutlass/conv/device/implicit_gemm_convolution.h>

#include "../cutlass_run.hpp"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::TensorNHWC;
namespace conv = cutlass::conv;

#define FORWARD 1
#define INPUT_GRADIENT 2
#define FILTER_GRADIENT 3

#if PASS == FORWARD
#define KERNEL DefaultConv2dFprop
using Swizzle = cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>;
#elif PASS == INPUT_GRADIENT
#define KERNEL DefaultConv2dDgrad
using Swizzle = conv::threadblock::StridedDgradIdentityThreadblockSwizzle<>;
#elif PASS == FILTER_GRADIENT
#define KERNEL DefaultConv2dWgrad
using Swizzle = cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>;
#endif

constexpr int STAGES = 4;

using Convolution = conv::device::ImplicitGemmConvolution<conv::kernel::KERNEL<
    half_t, TensorNHWC, half_t, TensorNHWC, half_t, TensorNHWC, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, GemmShape<TILE, TILE, 32>,
    GemmShape<TILE / 2, TILE / 2, 32>, GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<half_t, 8, float, float>, Swizzle, STAGES,
    cutlass::arch::OpMultiplyAdd, conv::IteratorAlgorithm::kOptimized,
    conv::StrideSupport::kStrided>::Kernel>;

extern "C" int call(half_t *a, half_t *b, half_t *result, int n, int h, int w, int c, int k, int r,
                    int s, int stride, int pad, cudaStream_t stream)
{
    const cutlass::Tensor4DCoord images(n, h, w, c), filters(k, r, s, c),
        padding(pad, pad, pad, pad);
    const cutlass::MatrixCoord strides(stride, stride), dilation(1, 1);
    const conv::Conv2dProblemSize problem(images, filters, padding, strides, dilation);

    constexpr conv::Operator pass = Convolution::kConvolutionalOperator;
    const auto a_layout = TensorNHWC::packed(conv::implicit_gemm_tensor_a_extent(pass, problem));
    const auto b_layout = TensorNHWC::packed(conv::implicit_gemm_tensor_b_extent(pass, problem));
    const auto layout = TensorNHWC::packed(conv::implicit_gemm_tensor_c_extent(pass, problem));
    const float alpha = 1, beta = 0;
    return run<Convolution>(
        {problem, {a, a_layout}, {b, b_layout}, {result, layout}, {result, layout}, {alpha, beta}},
        stream);
}
