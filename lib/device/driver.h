/* The CUDA Driver API, opened at run time and declared here so that we build with no toolkit. */
#ifndef TC_DEVICE_DRIVER_H
#define TC_DEVICE_DRIVER_H

#include <tilecache.h>

typedef int cu_result;
typedef int cu_device;
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUgreenCtx_st *cu_green_context;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;
typedef struct CUevent_st *cu_event;
typedef struct CUgraph_st *cu_graph;
typedef struct CUgraphNode_st *cu_node;
typedef struct CUgraphExec_st *cu_executable;

enum {
    DRIVER_SUCCESS = 0,
    DRIVER_ERROR_INVALID_VALUE = 1,
    DRIVER_ERROR_OUT_OF_MEMORY = 2,
    DRIVER_ERROR_INVALID_IMAGE = 200,
    DRIVER_ERROR_INVALID_CONTEXT = 201,
    DRIVER_ERROR_NO_BINARY_FOR_GPU = 209,
    DRIVER_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    DRIVER_ERROR_INVALID_HANDLE = 400,
    DRIVER_ERROR_CONTEXT_IS_DESTROYED = 709,
    DRIVER_ERROR_NOT_SUPPORTED = 801,
    DRIVER_ATTRIBUTE_L2_SIZE = 38,
    DRIVER_ATTRIBUTE_CAPABILITY_MAJOR = 75,
    DRIVER_ATTRIBUTE_CAPABILITY_MINOR = 76,
    DRIVER_ATTRIBUTE_MAX_SHARED = 97,
    DRIVER_FUNCTION_STATIC_SHARED = 1,
    DRIVER_FUNCTION_MAX_DYNAMIC_SHARED = 8,
    DRIVER_FUNCTION_CLUSTER_WIDTH = 11,
    DRIVER_FUNCTION_LARGE_CLUSTERS = 14,
    DRIVER_LAUNCH_COOPERATIVE = 2,
    DRIVER_LAUNCH_CLUSTER = 4,
    DRIVER_LAUNCH_PROGRAMMATIC = 6,
    DRIVER_MAP_U8 = 0,
    DRIVER_MAP_U16 = 1,
    DRIVER_MAP_U32 = 2,
    DRIVER_MAP_I32 = 3,
    DRIVER_MAP_U64 = 4,
    DRIVER_MAP_I64 = 5,
    DRIVER_MAP_F16 = 6,
    DRIVER_MAP_F32 = 7,
    DRIVER_MAP_F64 = 8,
    DRIVER_MAP_BF16 = 9,
    DRIVER_MAP_FIRST_PACKED = 13,
    DRIVER_MAP_SWIZZLE_128 = 3,
    DRIVER_MAP_PROMOTE_128 = 2,
    DRIVER_CAPTURE_MODE_RELAXED = 2,
    DRIVER_CAPTURE_NONE = 0,
    DRIVER_CAPTURE_ACTIVE = 1,
    DRIVER_EDGE_PROGRAMMATIC = 1,
    DRIVER_PORT_PROGRAMMATIC = 1,
    DRIVER_NODE_KERNEL = 0,
    DRIVER_NODE_MEMSET = 2,
    DRIVER_NODE_OTHER = -1, /* none of the driver's own */
    DRIVER_STREAM_NON_BLOCKING = 1,
    DRIVER_STREAM_PER_THREAD = 2 /* the highest of the handles that mean a default stream */
};

struct cu_attribute_value {
    _Alignas(8) unsigned words[16];
};

struct cu_launch_attribute {
    int id;
    struct cu_attribute_value value;
};

struct cu_launch_config {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    tc_stream stream;
    struct cu_launch_attribute *attributes;
    unsigned attribute_count;
};

struct cu_tensor_map {
    _Alignas(64) uint64_t words[16];
};

struct cu_kernel_node {
    cu_function function;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    void **params;
    void **extra;
    void *kernel; /* this and the context count only if there is no function */
    cu_context context;
};

struct cu_memset_node {
    cu_address address;
    size_t pitch;
    unsigned value;
    unsigned element_size;
    size_t width;
    size_t height;
};

/* All zeros for an ordinary one. */
struct cu_edge {
    unsigned char from_port;
    unsigned char to_port;
    unsigned char type;
    unsigned char reserved[5];
};

struct cu_update_outcome {
    int result;
    cu_node nodes[2];
};

/* Each field is the driver's function of the same name, at the version given in driver.c. */
struct driver {
    cu_result (*cuInit)(unsigned flags);
    cu_result (*cuDriverGetVersion)(int *version);
    cu_result (*cuGetErrorName)(cu_result result, const char **name);
    cu_result (*cuGetErrorString)(cu_result result, const char **meaning);
    cu_result (*cuDeviceGetCount)(int *count);
    cu_result (*cuDeviceGet)(cu_device *device, int ordinal);
    cu_result (*cuDeviceGetName)(char *name, int size, cu_device device);
    cu_result (*cuDeviceGetAttribute)(int *value, int attribute, cu_device device);
    cu_result (*cuDevicePrimaryCtxRetain)(cu_context *context, cu_device device);
    cu_result (*cuCtxGetCurrent)(cu_context *context);
    cu_result (*cuCtxGetDevice)(cu_device *device);
    cu_result (*cuCtxPushCurrent)(cu_context context);
    cu_result (*cuCtxPopCurrent)(cu_context *context);
    cu_result (*cuStreamGetCtx)(tc_stream stream, cu_context *context);
    cu_result (*cuStreamGetGreenCtx)(tc_stream stream, cu_green_context *context); /* may be NULL */
    cu_result (*cuStreamSynchronize)(tc_stream stream);
    cu_result (*cuThreadExchangeStreamCaptureMode)(int *mode);
    cu_result (*cuMemAlloc)(cu_address *address, size_t size);
    cu_result (*cuMemAllocHost)(void **memory, size_t size);
    cu_result (*cuMemFree)(cu_address address);
    cu_result (*cuMemcpyHtoD)(cu_address to, const void *from, size_t size);
    cu_result (*cuMemcpyDtoH)(void *to, cu_address from, size_t size);
    cu_result (*cuMemsetD8Async)(cu_address address, unsigned char value, size_t size,
                                 tc_stream stream);
    cu_result (*cuMemcpyDtoDAsync)(cu_address to, cu_address from, size_t size, tc_stream stream);
    cu_result (*cuEventCreate)(cu_event *event, unsigned flags);
    cu_result (*cuEventRecord)(cu_event event, tc_stream stream);
    cu_result (*cuEventElapsedTime)(float *milliseconds, cu_event start, cu_event end);
    cu_result (*cuModuleLoadData)(cu_module *module, const void *image);
    cu_result (*cuModuleGetFunction)(cu_function *function, cu_module module, const char *name);
    cu_result (*cuFuncGetAttribute)(int *value, int attribute, cu_function function);
    cu_result (*cuFuncSetAttribute)(cu_function function, int attribute, int value);
    cu_result (*cuLaunchKernelEx)(const struct cu_launch_config *config, cu_function function,
                                  void **params, void **extra);
    cu_result (*cuTensorMapEncodeTiled)(struct cu_tensor_map *map, int type, uint32_t rank,
                                        void *address, const uint64_t *shape,
                                        const uint64_t *strides, const uint32_t *box,
                                        const uint32_t *steps, int interleave, int swizzle,
                                        int l2_promotion, int fill);
    cu_result (*cuTensorMapEncodeIm2col)(struct cu_tensor_map *map, int type, uint32_t rank,
                                         void *address, const uint64_t *shape,
                                         const uint64_t *strides, const int *lower_corner,
                                         const int *upper_corner, uint32_t channels,
                                         uint32_t pixels, const uint32_t *steps, int interleave,
                                         int swizzle, int l2_promotion, int fill);
    cu_result (*cuStreamCreate)(tc_stream *stream, unsigned flags);
    cu_result (*cuStreamDestroy)(tc_stream stream);
    cu_result (*cuStreamIsCapturing)(tc_stream stream, int *state);
    cu_result (*cuStreamBeginCapture)(tc_stream stream, int mode);
    cu_result (*cuStreamEndCapture)(tc_stream stream, cu_graph *graph);
    cu_result (*cuStreamGetCaptureInfo)(tc_stream stream, int *state, uint64_t *id, cu_graph *graph,
                                        const cu_node **ends, size_t *end_count);
    cu_result (*cuGraphDestroy)(cu_graph graph);
    cu_result (*cuGraphGetNodes)(cu_graph graph, cu_node *nodes, size_t *count);
    cu_result (*cuGraphNodeGetType)(cu_node node, int *type);
    cu_result (*cuGraphNodeGetDependencies)(cu_node node, cu_node *before, size_t *count);
    /* NULL before CUDA 12.3. */
    cu_result (*cuGraphNodeGetDependencies_12030)(cu_node node, cu_node *before,
                                                  struct cu_edge *edges, size_t *count);
    cu_result (*cuGraphKernelNodeGetParams)(cu_node node, struct cu_kernel_node *params);
    cu_result (*cuGraphKernelNodeGetAttribute)(cu_node node, int id,
                                               struct cu_attribute_value *value);
    cu_result (*cuGraphMemsetNodeGetParams)(cu_node node, struct cu_memset_node *params);
    cu_result (*cuGraphInstantiateWithFlags)(cu_executable *executable, cu_graph graph,
                                             unsigned long long flags);
    cu_result (*cuGraphExecKernelNodeSetParams)(cu_executable executable, cu_node node,
                                                const struct cu_kernel_node *params);
    cu_result (*cuGraphExecMemsetNodeSetParams)(cu_executable executable, cu_node node,
                                                const struct cu_memset_node *params,
                                                cu_context context);
    cu_result (*cuGraphExecUpdate)(cu_executable executable, cu_graph graph,
                                   struct cu_update_outcome *outcome);
    cu_result (*cuGraphExecDestroy)(cu_executable executable);
    cu_result (*cuGraphLaunch)(cu_executable executable, tc_stream stream);
};

/* Usable once driver_open has succeeded, as it has wherever there is a `struct device`. */
extern struct driver driver;

/* Loads and initialises the driver on first use. Fails with TC_ERROR_NO_DRIVER. */
tc_status driver_open(void);

/* Sets an error that names `function` and the meaning of `result`. */
__attribute__((cold)) void driver_set_error(cu_result result, const char *function);

static inline tc_status driver_check(cu_result result, const char *function)
{
    if (result == DRIVER_SUCCESS) {
        return TC_OK;
    }
    driver_set_error(result, function);
    return result == DRIVER_ERROR_OUT_OF_MEMORY ? TC_ERROR_NO_MEMORY : TC_ERROR_DRIVER;
}

#endif
