#include "device/driver.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "base/os_loader.h"
#include "base/slow_once.h"

#define REMEDY "GPU kernels need an NVIDIA GPU and a driver for CUDA 12 or newer"

enum { LEGACY_STREAM_ENTRY_POINTS = 1 };
enum { OLDEST_DRIVER = 12000 }; /* any newer function is optional */

typedef cu_result (*resolver)(const char *name, void **address, int version, uint64_t flags,
                              int *outcome);

struct driver driver;

/* A name's prototype changes between versions, so each is pinned to the one that we declare. */
static const struct {
    const char *name;
    int version;
    void *field;
} functions[] = {
    {"cuInit", 2000, &driver.cuInit},
    {"cuGetErrorName", 6000, &driver.cuGetErrorName},
    {"cuGetErrorString", 6000, &driver.cuGetErrorString},
    {"cuDeviceGetCount", 2000, &driver.cuDeviceGetCount},
    {"cuDeviceGet", 2000, &driver.cuDeviceGet},
    {"cuDeviceGetName", 2000, &driver.cuDeviceGetName},
    {"cuDeviceGetAttribute", 2000, &driver.cuDeviceGetAttribute},
    {"cuDevicePrimaryCtxRetain", 7000, &driver.cuDevicePrimaryCtxRetain},
    {"cuCtxGetCurrent", 4000, &driver.cuCtxGetCurrent},
    {"cuCtxGetDevice", 2000, &driver.cuCtxGetDevice},
    {"cuCtxPushCurrent", 4000, &driver.cuCtxPushCurrent},
    {"cuCtxPopCurrent", 4000, &driver.cuCtxPopCurrent},
    {"cuStreamGetCtx", 9020, &driver.cuStreamGetCtx},
    {"cuStreamGetGreenCtx", 12040, &driver.cuStreamGetGreenCtx},
    {"cuStreamSynchronize", 2000, &driver.cuStreamSynchronize},
    {"cuThreadExchangeStreamCaptureMode", 10010, &driver.cuThreadExchangeStreamCaptureMode},
    {"cuMemAlloc", 3020, &driver.cuMemAlloc},
    {"cuMemAllocHost", 3020, &driver.cuMemAllocHost},
    {"cuMemFree", 3020, &driver.cuMemFree},
    {"cuMemcpyHtoD", 3020, &driver.cuMemcpyHtoD},
    {"cuMemcpyDtoH", 3020, &driver.cuMemcpyDtoH},
    {"cuMemsetD8Async", 3020, &driver.cuMemsetD8Async},
    {"cuDriverGetVersion", 2020, &driver.cuDriverGetVersion},
    {"cuMemcpyDtoDAsync", 3020, &driver.cuMemcpyDtoDAsync},
    {"cuEventCreate", 2000, &driver.cuEventCreate},
    {"cuEventRecord", 2000, &driver.cuEventRecord},
    {"cuEventElapsedTime", 2000, &driver.cuEventElapsedTime},
    {"cuModuleLoadData", 2000, &driver.cuModuleLoadData},
    {"cuModuleGetFunction", 2000, &driver.cuModuleGetFunction},
    {"cuFuncGetAttribute", 2020, &driver.cuFuncGetAttribute},
    {"cuFuncSetAttribute", 9000, &driver.cuFuncSetAttribute},
    {"cuLaunchKernelEx", 11060, &driver.cuLaunchKernelEx},
    {"cuTensorMapEncodeTiled", 12000, &driver.cuTensorMapEncodeTiled},
    {"cuTensorMapEncodeIm2col", 12000, &driver.cuTensorMapEncodeIm2col},
    {"cuStreamCreate", 2000, &driver.cuStreamCreate},
    {"cuStreamDestroy", 4000, &driver.cuStreamDestroy},
    {"cuStreamIsCapturing", 10000, &driver.cuStreamIsCapturing},
    {"cuStreamBeginCapture", 10010, &driver.cuStreamBeginCapture},
    {"cuStreamEndCapture", 10000, &driver.cuStreamEndCapture},
    {"cuStreamGetCaptureInfo", 11030, &driver.cuStreamGetCaptureInfo},
    {"cuGraphDestroy", 10000, &driver.cuGraphDestroy},
    {"cuGraphGetNodes", 10000, &driver.cuGraphGetNodes},
    {"cuGraphNodeGetType", 10000, &driver.cuGraphNodeGetType},
    {"cuGraphNodeGetDependencies", 10000, &driver.cuGraphNodeGetDependencies},
    {"cuGraphNodeGetDependencies", 12030, &driver.cuGraphNodeGetDependencies_12030},
    {"cuGraphKernelNodeGetParams", 12000, &driver.cuGraphKernelNodeGetParams},
    {"cuGraphKernelNodeGetAttribute", 11000, &driver.cuGraphKernelNodeGetAttribute},
    {"cuGraphMemsetNodeGetParams", 10000, &driver.cuGraphMemsetNodeGetParams},
    {"cuGraphInstantiateWithFlags", 11040, &driver.cuGraphInstantiateWithFlags},
    {"cuGraphExecKernelNodeSetParams", 12000, &driver.cuGraphExecKernelNodeSetParams},
    {"cuGraphExecMemsetNodeSetParams", 10020, &driver.cuGraphExecMemsetNodeSetParams},
    {"cuGraphExecUpdate", 12000, &driver.cuGraphExecUpdate},
    {"cuGraphExecDestroy", 10000, &driver.cuGraphExecDestroy},
    {"cuGraphLaunch", 10000, &driver.cuGraphLaunch},
};

static tc_status resolve_functions(void *library)
{
    void *address = dlsym(library, "cuGetProcAddress_v2");
    if (!address) {
        return fail(TC_ERROR_NO_DRIVER, "the CUDA driver is too old; " REMEDY);
    }
    resolver resolve;
    memcpy(&resolve, &address, sizeof resolve);

    for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++) {
        int outcome = 0;
        cu_result result = resolve(functions[i].name, &address, functions[i].version,
                                   LEGACY_STREAM_ENTRY_POINTS, &outcome);
        /* An invalid value is a version newer than the driver. */
        if (result != DRIVER_SUCCESS && result != DRIVER_ERROR_INVALID_VALUE) {
            return fail(result == DRIVER_ERROR_OUT_OF_MEMORY ? TC_ERROR_NO_MEMORY : TC_ERROR_DRIVER,
                        "cuGetProcAddress failed with an error (%d) for %s", result,
                        functions[i].name);
        }
        address = result == DRIVER_SUCCESS ? address : NULL;
        if (!address && functions[i].version <= OLDEST_DRIVER) {
            return fail(TC_ERROR_NO_DRIVER, "the CUDA driver lacks %s; " REMEDY, functions[i].name);
        }
        memcpy(functions[i].field, &address, sizeof address);
    }
    return TC_OK;
}

static tc_status load(void)
{
    void *library;
    tc_status status = os_load_library("libcuda.so.1", RTLD_NOW | RTLD_LOCAL, &library);
    if (status == TC_ERROR_UNSUPPORTED) {
        return fail(TC_ERROR_NO_DRIVER, "cannot load the CUDA driver (%s); " REMEDY,
                    tc_last_error());
    }
    if (status != TC_OK) {
        return fail_within(status, "cannot load the CUDA driver");
    }
    status = resolve_functions(library);
    if (status != TC_OK) {
        return status;
    }
    status = driver_check(driver.cuInit(0), "cuInit");
    return status == TC_ERROR_DRIVER ? fail(TC_ERROR_NO_DRIVER, "%s; " REMEDY, tc_last_error())
                                     : status;
}

tc_status driver_open(void)
{
    static struct slow_once once = {.lock.mutex = PTHREAD_MUTEX_INITIALIZER};
    return slow_once_run(&once, load);
}

void driver_set_error(cu_result result, const char *function)
{
    const char *name = NULL;
    const char *meaning = NULL;
    driver.cuGetErrorName(result, &name);
    driver.cuGetErrorString(result, &meaning);
    error_set("%s failed with %s (%d): %s", function, name ? name : "an unknown error", result,
              meaning ? meaning : "no description");
}
