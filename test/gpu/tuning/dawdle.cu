/* y = 2 x, from a `call` that first spends MICROSECONDS on the host, and with WAITS synchronises.
 */
#include <chrono>

static __global__ void twice(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = 2 * x[i];
    }
}

extern "C" int call(const float *x, float *y, int n, cudaStream_t stream)
{
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(MICROSECONDS);
    while (std::chrono::steady_clock::now() < end) {
    }
    twice<<<(n + 255) / 256, 256, 0, stream>>>(x, y, n);
    return WAITS ? cudaStreamSynchronize(stream) : cudaGetLastError();
}
