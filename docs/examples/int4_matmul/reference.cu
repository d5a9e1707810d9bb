/* Y = X W^T with weights of 4 bits, with a thread for each element. */
#include <cuda_fp16.h>

extern "C" __global__ void reference(const half *x, const unsigned char *w, const half *scales,
                                     half *y, int m, int n, int k)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= m * n) {
        return;
    }
    int token = index / n, row = index % n;
    float sum = 0;
    for (int i = 0; i < k; i++) {
        int place = row * k + i;
        int code = place % 2 == 0 ? w[place / 2] % 16 : w[place / 2] / 16;
        sum += float(x[token * k + i]) * (code - 8) * float(scales[place / 128]);
    }
    y[index] = sum;
}
