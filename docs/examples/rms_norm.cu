/* nvcc rms_norm.cu $(pkg-config --cflags --libs tilecache) -o rms_norm && ./rms_norm */
#include <math.h>
#include <stdio.h>

#include <cuda_runtime.h>
#include <tilecache.h>

enum { TOKENS = 3, WIDTH = 4096, WORKSPACE_SIZE = 1 << 20 };

static float x[TOKENS * WIDTH], weight[WIDTH], y[TOKENS * WIDTH];

/* A failure shows later, as a tensor with no data. */
static tc_tensor copy_to_gpu(const float *values, size_t size, int rank, const int64_t *shape)
{
    void *memory = NULL;
    cudaMalloc(&memory, size);
    cudaMemcpy(memory, values, size, cudaMemcpyHostToDevice);
    return tc_cuda_tensor(memory, 0, TC_F32, rank, shape);
}

int main(void)
{
    for (int i = 0; i < TOKENS * WIDTH; i++) {
        x[i] = 2;
        weight[i % WIDTH] = 5;
    }
    const int64_t shape[] = {TOKENS, WIDTH};
    tc_tensor tensors[] = {copy_to_gpu(x, sizeof x, 2, shape),
                           copy_to_gpu(weight, sizeof weight, 1, &shape[1]),
                           copy_to_gpu(y, sizeof y, 2, shape)};
    void *workspace = NULL;
    cudaMalloc(&workspace, WORKSPACE_SIZE);
    tc_arg args[] = {tc_arg_tensor(&tensors[0]), tc_arg_tensor(&tensors[1]),
                     tc_arg_tensor(&tensors[2]), tc_arg_workspace(workspace, WORKSPACE_SIZE)};

    tc_cache *cache;
    if (tc_open_cache(NULL, NULL, &cache) != TC_OK ||
        tc_dispatch(cache, "rms_norm", args, 4, NULL) != TC_OK) {
        fprintf(stderr, "%s\n", tc_last_error());
        return 1;
    }
    cudaMemcpy(y, tensors[2].data, sizeof y, cudaMemcpyDeviceToHost);
    tc_close_cache(cache);

    bool is_right = true;
    for (float value : y) {
        is_right &= fabsf(value - 5) < 1e-4F;
    }
    printf("rms_norm on the GPU: %s\n", is_right ? "correct" : "WRONG");
    return is_right ? 0 : 1;
}
