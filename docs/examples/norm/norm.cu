/*
 * Layer norm and RMS norm. A block takes a row, and each of its THREADS keeps VECTORS pieces of it
 * in registers, so that the row is read only once.
 */
#include <cuda_fp16.h>

constexpr int WIDTH = 8;

struct alignas(16) Vector {
    half items[WIDTH];
};

/* Every thread gets the sum. */
__device__ float sum_over_block(float value)
{
    __shared__ float warp_sums[THREADS / 32];
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    if (threadIdx.x % 32 == 0) {
        warp_sums[threadIdx.x / 32] = value;
    }
    __syncthreads();
    float sum = 0;
    for (float warp_sum : warp_sums) {
        sum += warp_sum;
    }
    __syncthreads();
    return sum;
}

/* Calls visit(piece, place in the row) for each of this thread's pieces. */
template <typename Visitor>
__device__ void for_each_piece(Vector (&pieces)[VECTORS], int n, Visitor visit)
{
#pragma unroll
    for (int i = 0; i < VECTORS; i++) {
        if (int place = i * THREADS + threadIdx.x; place < n / WIDTH) {
            visit(pieces[i], place);
        }
    }
}

template <bool IS_CENTRED>
__device__ void normalise(const Vector *x, const Vector *weight, const Vector *bias, Vector *y,
                          float epsilon, int n)
{
    int row_start = blockIdx.x * (n / WIDTH);
    Vector pieces[VECTORS];
    for_each_piece(pieces, n, [&](Vector &piece, int place) { piece = x[row_start + place]; });

    float sum = 0;
    for_each_piece(pieces, n, [&](Vector piece, int) {
        for (float item : piece.items) {
            sum += item;
        }
    });
    float mean = IS_CENTRED ? sum_over_block(sum) / n : 0;

    float squares = 0;
    for_each_piece(pieces, n, [&](Vector piece, int) {
        for (float item : piece.items) {
            squares += (item - mean) * (item - mean);
        }
    });
    float scale = rsqrtf(sum_over_block(squares) / n + epsilon);

    for_each_piece(pieces, n, [&](Vector piece, int place) {
        Vector weights = weight[place], biases = IS_CENTRED ? bias[place] : Vector{};
        for (int i = 0; i < WIDTH; i++) {
            float normal = (float(piece.items[i]) - mean) * scale;
            piece.items[i] = normal * float(weights.items[i]) + float(biases.items[i]);
        }
        y[row_start + place] = piece;
    });
}

extern "C" __global__ void __launch_bounds__(THREADS)
    layer_norm(const Vector *x, const Vector *weight, const Vector *bias, Vector *y, float epsilon,
               int n)
{
    normalise<true>(x, weight, bias, y, epsilon, n);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    rms_norm(const Vector *x, const Vector *weight, Vector *y, float epsilon, int n)
{
    normalise<false>(x, weight, nullptr, y, epsilon, n);
}
