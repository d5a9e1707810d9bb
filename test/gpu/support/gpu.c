#include "gpu/support/gpu.h"

void assert_cuda_at(const char *file, int line, cudaError_t error)
{
    if (error != cudaSuccess) {
        fail_test_at(file, line, "%s: %s", cudaGetErrorName(error), cudaGetErrorString(error));
    }
}

const char *gpu_obstacle(void)
{
    struct cudaDeviceProp device;
    cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error != cudaSuccess) {
        return format("no GPU (%s)", cudaGetErrorName(error));
    }
    if (device.major != 9 || device.minor != 0) {
        return format("the kernels are for sm_90a, and %s is sm_%d%d", device.name, device.major,
                      device.minor);
    }
    return NULL;
}

void require_gpu(void)
{
    const char *obstacle = gpu_obstacle();
    if (obstacle) {
        skip_because(obstacle);
    }
    assert_cuda(cudaSetDevice(0));
}

cudaStream_t new_stream(void)
{
    cudaStream_t stream = NULL;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void begin_capture(cudaStream_t stream)
{
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

cudaGraphExec_t end_capture(cudaStream_t stream, size_t expected_nodes)
{
    cudaGraph_t graph = NULL;
    assert_cuda(cudaStreamEndCapture(stream, &graph));

    size_t nodes = 0;
    assert_cuda(cudaGraphGetNodes(graph, NULL, &nodes));
    if (expected_nodes != ANY_NODE_COUNT) {
        assert_int_equal(nodes, expected_nodes);
    }

    cudaGraphExec_t executable = NULL;
    assert_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    assert_cuda(cudaGraphDestroy(graph));
    return executable;
}

void replay(cudaGraphExec_t graph, cudaStream_t stream)
{
    assert_cuda(cudaGraphLaunch(graph, stream));
    assert_cuda(cudaStreamSynchronize(stream));
}
