/* The CUDA Driver API, opened at run time and declared here so that we build with no toolkit. */
#ifndef TC_DEVICE_DRIVER_H
#define TC_DEVICE_DRIVER_H

#include <tilecache.h>

typedef int cu_result;
typedef int cu_device;
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;

enum {
    DRIVER_SUCCESS = 0,
    DRIVER_ERROR_OUT_OF_MEMORY = 2,
    DRIVER_ATTRIBUTE_CAPABILITY_MAJOR = 75,
    DRIVER_ATTRIBUTE_CAPABILITY_MINOR = 76,
    DRIVER_CAPTURE_MODE_RELAXED = 2,
    DRIVER_STREAM_PER_THREAD = 2 /* the highest of the handles that mean a default stream */
};

/* Each field is the driver's function of the same name, at the version given in driver.c. */
struct driver {
    cu_result (*cuInit)(unsigned flags);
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
    cu_result (*cuStreamSynchronize)(tc_stream stream);
    cu_result (*cuThreadExchangeStreamCaptureMode)(int *mode);
    cu_result (*cuMemAlloc)(cu_address *address, size_t size);
    cu_result (*cuMemFree)(cu_address address);
    cu_result (*cuMemcpyHtoD)(cu_address to, const void *from, size_t size);
    cu_result (*cuMemcpyDtoH)(void *to, cu_address from, size_t size);
    cu_result (*cuMemsetD8Async)(cu_address address, unsigned char value, size_t size,
                                 tc_stream stream);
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
