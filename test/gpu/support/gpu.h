/* The CUDA runtime as the GPU tests use it. Failures fail the test, so keep to the main thread. */
#ifndef TEST_GPU_SUPPORT_GPU_H
#define TEST_GPU_SUPPORT_GPU_H

#include <cuda_runtime_api.h>

#include "support/test.h"

#define assert_cuda(call) assert_cuda_at(__FILE__, __LINE__, call)
void assert_cuda_at(const char *file, int line, cudaError_t error);

/* Why the kernels cannot run on device 0, or NULL if they can. */
const char *gpu_obstacle(void);

/* Every test starts with this, and is skipped if there is an obstacle. */
void require_gpu(void);

/* It does not wait for the default stream, so work that strays there is not put in order. */
cudaStream_t new_stream(void);

/* The strictest mode, in which any thread's unsafe call spoils the capture. */
void begin_capture(cudaStream_t stream);

/* Also checks how many operations were captured. */
#define ANY_NODE_COUNT SIZE_MAX
cudaGraphExec_t end_capture(cudaStream_t stream, size_t expected_nodes);

/* Launches the graph and waits for it. */
void replay(cudaGraphExec_t graph, cudaStream_t stream);

#endif
