/* nvcc launch.cu $(pkg-config --cflags --libs tilecache) -o launch && ./launch [CACHE] */
#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime.h>
#include <tilecache.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void check(tc_status status)
{
    if (status != TC_OK) {
        fprintf(stderr, "%s\n", tc_last_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    const int device = 0;
    const float x[] = {1, 2, 3, 4};
    float y[] = {0, 0, 0, 0};
    void *gpu_x;
    void *gpu_y;
    cudaStream_t stream;
    check(cudaSetDevice(device));
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&gpu_x, sizeof x));
    check(cudaMalloc(&gpu_y, sizeof y));
    check(cudaMemcpyAsync(gpu_x, x, sizeof x, cudaMemcpyHostToDevice, stream));

    const int64_t shape[] = {4};
    tc_tensor input = tc_cuda_tensor(gpu_x, device, TC_F32, 1, shape);
    tc_tensor output = tc_cuda_tensor(gpu_y, device, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&input), tc_arg_tensor(&output), tc_arg_float(10)};

    tc_cache *cache;
    const tc_entry *entry;
    tc_kernel *kernel;
    check(tc_open_cache(argc > 1 ? argv[1] : NULL, NULL, &cache));
    check(tc_lookup(cache, "scale", args, 3, &entry));
    check(tc_load(entry, device, &kernel));
    check(tc_launch(kernel, args, 3, stream));
    tc_close_cache(cache);

    check(cudaMemcpyAsync(y, gpu_y, sizeof y, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaFree(gpu_x));
    check(cudaFree(gpu_y));
    check(cudaStreamDestroy(stream));

    bool is_right = y[0] == 10 && y[1] == 20 && y[2] == 30 && y[3] == 40;
    printf("y = %g %g %g %g on the GPU: %s\n", y[0], y[1], y[2], y[3],
           is_right ? "correct" : "WRONG");
    return is_right ? 0 : 1;
}
