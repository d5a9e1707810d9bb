/*
 * A kernel for the GPU: y = alpha * x.
 *
 *     nvcc -O2 -arch=native -shared -Xcompiler -fPIC scale.cu -o scale.so
 *     tilecache add scale.so --name scale --signature 'x: f32[n], out y: f32[n], alpha: f32'
 */
#include <cuda_runtime.h>

static thread_local cudaError_t last_error;

static __global__ void scale(const float *x, float *y, float alpha, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = alpha * x[i];
    }
}

/* It receives the signature's parameters, then its symbols, then the stream. */
extern "C" int call(const float *x, float *y, float alpha, int n, cudaStream_t stream)
{
    const unsigned threads = 256;
    scale<<<(n + threads - 1) / threads, threads, 0, stream>>>(x, y, alpha, n);
    last_error = cudaGetLastError();
    return last_error == cudaSuccess ? 0 : -1;
}

/* Optional. It becomes part of tc_last_error() when call() fails. */
extern "C" const char *get_last_error(void)
{
    return cudaGetErrorString(last_error);
}
