/*
 * HIP's runtime API, opened at run time and declared here so that we build with no ROCm. Its
 * streams, modules and functions are opaque pointers, which we keep in the types of CUDA's.
 */
#ifndef TC_DEVICE_HIP_API_H
#define TC_DEVICE_HIP_API_H

#include "device/driver.h"

typedef int hip_result;

enum {
    ROCM_SUCCESS = 0,
    ROCM_ERROR_INVALID_VALUE = 1,
    ROCM_ERROR_OUT_OF_MEMORY = 2,
    ROCM_ERROR_INVALID_IMAGE = 200,
    ROCM_ERROR_NO_BINARY_FOR_GPU = 209,
    ROCM_ERROR_INVALID_HANDLE = 400,
    ROCM_ERROR_CONTEXT_IS_DESTROYED = 709,
    ROCM_FUNCTION_STATIC_SHARED = 1,
    ROCM_CAPTURE_MODE_RELAXED = 2,
    ROCM_CAPTURE_NONE = 0,
    ROCM_STREAM_PER_THREAD = 2 /* the highest of the handles that mean a default stream */
};

/* As much as we read of hipDeviceProp_tR0600, whose layout is fixed. */
struct hip_properties {
    char name[256];
    char unread_identifiers[40];
    size_t shared_bytes; /* for one block */
    char unread_limits[856];
    char arch_name[256]; /* such as "gfx90a:sramecc+:xnack-" */
    char unread_rest[56];
};

/* Each field is the runtime's function of the same name. */
struct hip_api {
    hip_result (*hipInit)(unsigned flags);
    hip_result (*hipGetLastError)(void);
    const char *(*hipGetErrorName)(hip_result result);
    const char *(*hipGetErrorString)(hip_result result);
    hip_result (*hipGetDeviceCount)(int *count);
    hip_result (*hipGetDevicePropertiesR0600)(struct hip_properties *properties, int ordinal);
    hip_result (*hipGetDevice)(int *ordinal);
    hip_result (*hipSetDevice)(int ordinal);
    hip_result (*hipStreamGetDevice)(tc_stream stream, int *ordinal);
    hip_result (*hipStreamIsCapturing)(tc_stream stream, int *state);
    hip_result (*hipThreadExchangeStreamCaptureMode)(int *mode);
    hip_result (*hipMemsetD8Async)(void *address, unsigned char value, size_t size,
                                   tc_stream stream);
    hip_result (*hipModuleLoadData)(cu_module *module, const void *image);
    hip_result (*hipModuleGetFunction)(cu_function *function, cu_module module, const char *name);
    hip_result (*hipFuncGetAttribute)(int *value, int attribute, cu_function function);
    hip_result (*hipModuleLaunchKernel)(cu_function function, unsigned grid_x, unsigned grid_y,
                                        unsigned grid_z, unsigned block_x, unsigned block_y,
                                        unsigned block_z, unsigned shared_bytes, tc_stream stream,
                                        void **params, void **extra);
    hip_result (*hipModuleLaunchCooperativeKernel)(cu_function function, unsigned grid_x,
                                                   unsigned grid_y, unsigned grid_z,
                                                   unsigned block_x, unsigned block_y,
                                                   unsigned block_z, unsigned shared_bytes,
                                                   tc_stream stream, void **params);
};

/* Usable once hip_open has succeeded. */
extern struct hip_api hip;

/* Loads and initialises the runtime on first use. Fails with TC_ERROR_NO_DRIVER. */
tc_status hip_open(void);

/* A failure sets an error that names `function` and the meaning of `result`. */
tc_status hip_check(hip_result result, const char *function);

/* Refuses a loaded library that would call another copy of the runtime than ours. */
tc_status hip_check_library(void *library);

#endif
