/* Attention with a block for each query, and a thread for each element of its result. */
#include <cuda_fp16.h>

constexpr int WIDTH = 128;

extern "C" __global__ void reference(const half *q, const half *k, const half *v, half *out,
                                     int tokens)
{
    extern __shared__ float scores[];
    int query = blockIdx.x, first_key = query / tokens * tokens;
    int keys = CAUSAL ? query - first_key + 1 : tokens;
    for (int key = threadIdx.x; key < keys; key += WIDTH) {
        float score = 0;
        for (int i = 0; i < WIDTH; i++) {
            score += float(q[query * WIDTH + i]) * float(k[(first_key + key) * WIDTH + i]);
        }
        scores[key] = score / sqrtf(WIDTH);
    }
    __syncthreads();

    float peak = -INFINITY, mass = 0, total = 0;
    for (int key = 0; key < keys; key++) {
        peak = fmaxf(peak, scores[key]);
    }
    for (int key = 0; key < keys; key++) {
        float weight = expf(scores[key] - peak);
        mass += weight;
        total += weight * float(v[(first_key + key) * WIDTH + threadIdx.x]);
    }
    out[query * WIDTH + threadIdx.x] = total / mass;
}
