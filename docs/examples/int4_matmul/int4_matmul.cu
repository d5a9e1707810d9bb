/*
 * Y = X W^T for a few tokens, where a weight is (code - 8) * scale. Codes have 4 bits, the first of
 * a byte in its low half, and 128 neighbours along k share a scale.
 *
 * A warp takes ROWS rows of W for TOKENS tokens, and its lanes divide k.
 */
#include <cuda_fp16.h>

constexpr int GROUP = 128;
constexpr int WARPS = 4;

struct alignas(16) Codes {
    static constexpr int COUNT = 32;
    unsigned words[COUNT / 8];

    /* It avoids a slow conversion: the low bits of the float 2^23 count in ones. */
    __device__ float centred(int i) const
    {
        unsigned code = words[i / 8] >> (i % 8 * 4) & 15;
        return __uint_as_float(__float_as_uint(0x1p23f) | code) - (0x1p23f + 8);
    }
};

struct alignas(16) Activations {
    half items[Codes::COUNT];
};

__device__ float dot(Codes codes, Activations x)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < Codes::COUNT; i++) {
        sum += codes.centred(i) * float(x.items[i]);
    }
    return sum;
}

__device__ float sum_over_warp(float value)
{
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}

extern "C" __global__ void __launch_bounds__(WARPS * 32)
    int4_matmul(const Activations *x, const Codes *w, const half *scales, half *y, int m, int n,
                int k)
{
    int lane = threadIdx.x % 32;
    int first_row = (blockIdx.x * WARPS + threadIdx.x / 32) * ROWS;
    int first_token = blockIdx.y * TOKENS;
    int pieces = k / Codes::COUNT;

    float sums[ROWS][TOKENS] = {};
    for (int piece = lane; piece < pieces; piece += 32) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            int place = (first_row + i) * pieces + piece;
            float scale = scales[place / (GROUP / Codes::COUNT)];
#pragma unroll
            for (int j = 0; j < TOKENS; j++) {
                int token = min(first_token + j, m - 1);
                sums[i][j] += scale * dot(w[place], x[token * pieces + piece]);
            }
        }
    }

#pragma unroll
    for (int i = 0; i < ROWS; i++) {
#pragma unroll
        for (int j = 0; j < TOKENS; j++) {
            float sum = sum_over_warp(sums[i][j]);
            if (lane == 0 && first_token + j < m) {
                y[(first_token + j) * n + first_row + i] = sum;
            }
        }
    }
}
