/* D[i] = A[i] B[i]^T, with a thread for each element. */
#include <cuda_fp16.h>

extern "C" __global__ void reference(const half *a, const half *b, half *d, int batch, int m, int n,
                                     int k)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= batch * m * n) {
        return;
    }
    int item = index / (m * n), row = index / n % m, column = index % n;
    float sum = 0;
    for (int i = 0; i < k; i++) {
        sum += float(a[(item * m + row) * k + i]) * float(b[(item * n + column) * k + i]);
    }
    d[index] = sum;
}
