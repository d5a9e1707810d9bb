/*
 * The kernels of the adapters' tests; a macro selects one. Compiled as CUDA, each runs the same
 * body in one thread of the GPU. fill_cache.sh has their signatures.
 */

#if defined(SPREAD)
#define PARAMS float *sums, const float *x, int step, int *counts, float *scratch, int m, int k
#define ARGS sums, x, step, counts, scratch, m, k
#elif defined(ACCUMULATE)
#define PARAMS float *total, const float *x, const float *bias, int n
#define ARGS total, x, bias, n
#elif defined(DIFFERENCES)
#define PARAMS const int *starts, int *lengths, int b
#define ARGS starts, lengths, b
#elif defined(REPEAT)
#define PARAMS const float *x, float *y, int n
#define ARGS x, y, n
#else
#define PARAMS const float *x, float *y, float alpha, int n
#define ARGS x, y, alpha, n
#endif

#ifdef __CUDACC__
#define KERNEL static __global__
#else
#define KERNEL static
#endif

KERNEL void body(PARAMS)
{
#if defined(SPREAD)
    for (int i = 0; i < m * k; i++) {
        scratch[i] = x[i];
    }
    for (int i = 0; i < m * k; i++) {
        sums[i / k] += scratch[i];
    }
    for (int i = 0; i < (m + step - 1) / step; i++) {
        counts[i] = i * step;
    }
#elif defined(ACCUMULATE)
    for (int i = 0; i < n; i++) {
        total[i] += x[n - 1 - i] + (bias ? bias[i] : 0);
    }
#elif defined(DIFFERENCES)
    for (int i = 0; i < b; i++) {
        lengths[i] = starts[i + 1] - starts[i];
    }
#elif defined(REPEAT)
    for (int i = 0; i < n; i++) {
        y[i] = x[0];
    }
#else
    for (int i = 0; i < n; i++) {
        y[i] = alpha * x[i];
    }
#endif
}

#ifdef __CUDACC__
extern "C" int call(PARAMS, cudaStream_t stream)
{
    body<<<1, 1, 0, stream>>>(ARGS);
    return cudaGetLastError() != cudaSuccess;
}
#else
int call(PARAMS);

int call(PARAMS)
{
    body(ARGS);
    return 0;
}
#endif
