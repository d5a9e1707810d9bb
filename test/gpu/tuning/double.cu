/* y = 2 x, with the given FLAW. */
#include <cuda/ptx>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#ifndef REAL
#define REAL float
#endif

enum Flaw { NONE, HANG, FAULT, LATE_FAULT, ACCUMULATE, HALF, OVERRUN, SCRIBBLE, ONE_OFF };

/* Far longer than the spec's timeout, yet it cannot wedge the GPU. */
constexpr uint64_t HANG_NANOSECONDS = 20'000'000'000;

__device__ int launches;

__device__ void misbehave_once(REAL *x, REAL *y, int n)
{
    if (FLAW == HANG) {
        uint64_t start = cuda::ptx::get_sreg_globaltimer();
        while (cuda::ptx::get_sreg_globaltimer() - start < HANG_NANOSECONDS) {
        }
    } else if (FLAW == FAULT || (FLAW == LATE_FAULT && ++launches == 4)) {
        *reinterpret_cast<volatile float *>(16) = 0;
    } else if (FLAW == OVERRUN) {
        y[n] = 0;
    } else if (FLAW == SCRIBBLE) {
        x[n - 1] += REAL(1);
    } else if (FLAW == ONE_OFF) {
        y[n - 1] += REAL(sizeof(REAL) == 4 ? 0.001f : 0.1f); /* a few times the tolerance */
    }
}

extern "C" __global__ void twice(REAL *x, REAL *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < (FLAW == HALF ? n / 2 : n)) {
        y[i] = 2 * float(x[i]) + (FLAW == ACCUMULATE ? float(y[i]) : 0);
    }
    if (i == n - 1) {
        misbehave_once(x, y, n);
    }
}
