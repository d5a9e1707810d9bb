/* D = ACTIVATION(A B^T + C), with a thread for each element. */
#include <cuda_fp16.h>

__device__ float Identity(float x)
{
    return x;
}

__device__ float ReLu(float x)
{
    return fmaxf(x, 0);
}

__device__ float GELU(float x)
{
    return x * normcdff(x);
}

extern "C" __global__ void reference(const half *a, const half *b, const half *c, half *d, int m,
                                     int n, int k)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= m * n) {
        return;
    }
    int row = index / n, column = index % n;
    float sum = c[RESIDUAL ? index : column];
    for (int i = 0; i < k; i++) {
        sum += float(a[row * k + i]) * float(b[column * k + i]);
    }
    d[index] = ACTIVATION(sum);
}
