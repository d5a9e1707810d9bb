/*
 * C = A B^T by CUTLASS, exported as TVM exports a part of a model that it leaves to CUTLASS: a
 * function of the inputs and then the output, which checks no shapes and asks for the stream.
 */
#include <cutlass/gemm/device/gemm.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

using cutlass::half_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Gemm =
    cutlass::gemm::device::Gemm<half_t, RowMajor, half_t, ColumnMajor, half_t, RowMajor, float,
                                cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;

static void gemm(DLTensor *a, DLTensor *b, DLTensor *c)
{
    const int m = a->shape[0], k = a->shape[1], n = b->shape[0];
    half_t *result = static_cast<half_t *>(c->data);
    const Gemm::Arguments arguments{{m, n, k},
                                    {static_cast<half_t *>(a->data), k},
                                    {static_cast<half_t *>(b->data), k},
                                    {result, n},
                                    {result, n},
                                    {1.0f, 0.0f}};
    auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, c->device.device_id));
    cutlass::Status status = Gemm()(arguments, nullptr, stream);
    TVM_FFI_ICHECK(status == cutlass::Status::kSuccess) << cutlassGetStatusString(status);
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(gemm, gemm);
