/* Layer norm, or with no bias RMS norm, with a block of one thread for each row. */
#include <cuda_fp16.h>

extern "C" __global__ void reference(const half *x, const half *weight, const half *bias, half *y,
                                     float epsilon, int n)
{
    x += blockIdx.x * n;
    y += blockIdx.x * n;
    float mean = 0, variance = 0;
    for (int i = 0; bias && i < n; i++) {
        mean += float(x[i]) / n;
    }
    for (int i = 0; i < n; i++) {
        variance += (float(x[i]) - mean) * (float(x[i]) - mean) / n;
    }
    for (int i = 0; i < n; i++) {
        float normal = (float(x[i]) - mean) / sqrtf(variance + epsilon);
        y[i] = normal * float(weight[i]) + (bias ? float(bias[i]) : 0);
    }
}
