/* A module for the CPU, written as tvm-ffi's users write theirs. */
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>

#include <stdexcept>

namespace ffi = tvm::ffi;

/* y = factor * x + bias, or the negative of that. */
static void affine(ffi::TensorView x, ffi::Optional<ffi::TensorView> bias, ffi::Tensor y,
                   ffi::Tuple<double, bool> factor_and_negation)
{
    TVM_FFI_ICHECK_EQ(x.dtype(), y.dtype());
    if (x.numel() != y.numel()) {
        TVM_FFI_THROW(ValueError) << "x has " << x.numel() << " elements, and y " << y.numel();
    }
    if (x.numel() == 3) {
        throw std::runtime_error("three is unlucky");
    }
    for (int64_t i = 0; i < x.numel(); i++) {
        double sum = factor_and_negation.get<0>() * static_cast<float *>(x.data_ptr())[i] +
                     (bias.has_value() ? static_cast<float *>(bias.value().data_ptr())[i] : 0);
        static_cast<float *>(y.data_ptr())[i] = factor_and_negation.get<1>() ? -sum : sum;
    }
}

/* Fills y with the numbers, and returns an object that the caller must release. */
static ffi::Array<int64_t> fill(ffi::TensorView y, ffi::Array<int64_t> numbers)
{
    for (size_t i = 0; i < numbers.size(); i++) {
        static_cast<float *>(y.data_ptr())[i] = numbers[i];
    }
    numbers.push_back(0);
    return numbers;
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(affine, affine);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(fill, fill);
