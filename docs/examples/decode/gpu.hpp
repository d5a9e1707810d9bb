/* The little of CUDA that the program needs: memory and streams, on one GPU. */
#ifndef DECODE_GPU_HPP
#define DECODE_GPU_HPP

#include <cuda_runtime_api.h>
#include <tilecache.hpp>

constexpr int device = 0;

using Half = uint16_t; /* the host only moves these about */

inline void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
    }
}

class Stream
{
  public:
    Stream()
    {
        cudaStream_t stream = nullptr;
        check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        stream_.reset(stream);
    }

    cudaStream_t get() const
    {
        return stream_.get();
    }

    void copy(void *to, const void *from, size_t count) const
    {
        check_cuda(cudaMemcpyAsync(to, from, count * sizeof(Half), cudaMemcpyDefault, get()));
    }

    void wait() const
    {
        check_cuda(cudaStreamSynchronize(get()));
    }

  private:
    std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
};

/* Halves on the GPU, which start as zeros in the order of `stream`. */
class Buffer
{
  public:
    Buffer(int64_t count, const Stream &stream)
    {
        const size_t bytes = static_cast<size_t>(count) * sizeof(Half);
        void *memory = nullptr;
        check_cuda(cudaMalloc(&memory, bytes));
        memory_.reset(memory);
        check_cuda(cudaMemsetAsync(memory, 0, bytes, stream.get()));
    }

    void *get() const
    {
        return memory_.get();
    }

    tilecache::Tensor view(std::initializer_list<int64_t> shape, int64_t start = 0) const
    {
        return tilecache::Tensor::cuda(static_cast<Half *>(get()) + start, device, TC_F16, shape);
    }

  private:
    std::unique_ptr<void, cudaError_t (*)(void *)> memory_{nullptr, cudaFree};
};

#endif
