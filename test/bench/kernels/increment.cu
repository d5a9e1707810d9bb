/* The same device code as TileLang makes of `increment` in tilelang_kernels.py. */
extern "C" __global__ void increment_kernel(const float *__restrict__ x, float *__restrict__ y)
{
    y[threadIdx.x] = x[threadIdx.x] + 1;
}
