// Ways to compute y = x + amount, built both as a cubin and as a library with a call().
#include <cooperative_groups.h>

namespace
{

constexpr int BLOCK = 32;
constexpr long long SLOW_CYCLES = 4000000;

__device__ void add_element(const float *x, float *y, float amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = x[i] + amount;
    }
}

} // namespace

extern "C" {

__global__ void add(const float *x, float *y, float amount, int n)
{
    add_element(x, y, amount, n);
}

// Lets the next kernel start long before it writes, so one that does not wait reads poison.
__global__ void add_slowly(const float *x, float *y, float amount, int n)
{
    cudaTriggerProgrammaticLaunchCompletion();
    long long start = clock64();
    while (clock64() - start < SLOW_CYCLES) {
    }
    add_element(x, y, amount, n);
}

__global__ void add_after_waiting(const float *x, float *y, float amount, int n)
{
    cudaGridDependencySynchronize();
    add_element(x, y, amount, n);
}

// These also add the block's rank in its cluster.
__global__ void add_rank(const float *x, float *y, float amount, int n)
{
    add_element(x, y, amount + cooperative_groups::this_cluster().block_rank(), n);
}

__global__ void __cluster_dims__(4) add_rank_of_four(const float *x, float *y, float amount, int n)
{
    add_element(x, y, amount + cooperative_groups::this_cluster().block_rank(), n);
}

// For one block, with shared memory for all n elements.
__global__ void add_through_shared(const float *x, float *y, float amount, int n)
{
    extern __shared__ float staged[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        staged[n - 1 - i] = x[n - 1 - i];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        y[i] = staged[i] + amount;
    }
}

// The amount also says how: below 0 it cannot be captured, 20 and 40 add the rank in clusters of 2
// and 4, and from 100 on it may start early.
int call(const float *x, float *y, float amount, int n, cudaStream_t stream)
{
    if (amount < 0) {
        cudaStreamSynchronize(stream);
        cudaGetLastError();
        return 0;
    }
    cudaLaunchAttribute attribute = {};
    cudaLaunchConfig_t config = {(n + BLOCK - 1) / BLOCK, BLOCK, 0, stream, &attribute, 1};
    auto kernel = amount == 40 ? add_rank_of_four : add;
    if (amount == 20) {
        kernel = add_rank;
        attribute.id = cudaLaunchAttributeClusterDimension;
        attribute.val.clusterDim = {2, 1, 1};
    } else if (amount >= 100) {
        kernel = add_after_waiting;
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
    }
    return cudaLaunchKernelEx(&config, kernel, x, y, amount, n);
}
}
