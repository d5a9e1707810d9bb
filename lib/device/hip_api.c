#include "device/hip_api.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "base/os_loader.h"
#include "base/slow_once.h"

#define REMEDY "kernels for HIP need an AMD GPU and ROCm 6 or 7"

struct hip_api hip;

static const struct {
    const char *name;
    void *field;
} functions[] = {
    {"hipInit", &hip.hipInit},
    {"hipGetLastError", &hip.hipGetLastError},
    {"hipGetErrorName", &hip.hipGetErrorName},
    {"hipGetErrorString", &hip.hipGetErrorString},
    {"hipGetDeviceCount", &hip.hipGetDeviceCount},
    {"hipGetDevicePropertiesR0600", &hip.hipGetDevicePropertiesR0600},
    {"hipGetDevice", &hip.hipGetDevice},
    {"hipSetDevice", &hip.hipSetDevice},
    {"hipStreamGetDevice", &hip.hipStreamGetDevice},
    {"hipStreamIsCapturing", &hip.hipStreamIsCapturing},
    {"hipThreadExchangeStreamCaptureMode", &hip.hipThreadExchangeStreamCaptureMode},
    {"hipMemsetD8Async", &hip.hipMemsetD8Async},
    {"hipModuleLoadData", &hip.hipModuleLoadData},
    {"hipModuleGetFunction", &hip.hipModuleGetFunction},
    {"hipFuncGetAttribute", &hip.hipFuncGetAttribute},
    {"hipModuleLaunchKernel", &hip.hipModuleLaunchKernel},
    {"hipModuleLaunchCooperativeKernel", &hip.hipModuleLaunchCooperativeKernel},
};

/* PyTorch's own copy has the first name. */
static const char *const library_names[] = {"libamdhip64.so", "libamdhip64.so.7",
                                            "libamdhip64.so.6"};

enum { NAME_COUNT = sizeof library_names / sizeof library_names[0] };

/* The caller's streams belong to the copy that it has loaded, so that one comes before any other.
 */
static tc_status find_library(void **library)
{
    static const int ways[] = {RTLD_NOLOAD, 0};
    tc_status status = TC_ERROR_UNSUPPORTED;
    for (size_t way = 0; way < sizeof ways / sizeof ways[0]; way++) {
        for (size_t i = 0; status == TC_ERROR_UNSUPPORTED && i < NAME_COUNT; i++) {
            status = os_load_library(library_names[i], RTLD_NOW | RTLD_LOCAL | ways[way], library);
        }
    }
    if (status == TC_ERROR_UNSUPPORTED) {
        return fail(TC_ERROR_NO_DRIVER, "cannot load the HIP runtime (%s); " REMEDY,
                    tc_last_error());
    }
    return status == TC_OK ? TC_OK : fail_within(status, "cannot load the HIP runtime");
}

static tc_status load(void)
{
    void *library;
    TRY(find_library(&library));
    for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address) {
            return fail(TC_ERROR_NO_DRIVER, "the HIP runtime lacks %s; " REMEDY, functions[i].name);
        }
        memcpy(functions[i].field, &address, sizeof address);
    }
    tc_status status = hip_check(hip.hipInit(0), "hipInit");
    return status == TC_ERROR_DRIVER ? fail(TC_ERROR_NO_DRIVER, "%s; " REMEDY, tc_last_error())
                                     : status;
}

tc_status hip_open(void)
{
    static struct slow_once once = {.lock.mutex = PTHREAD_MUTEX_INITIALIZER};
    return slow_once_run(&once, load);
}

tc_status hip_check(hip_result result, const char *function)
{
    if (result == ROCM_SUCCESS) {
        return TC_OK;
    }
    /* HIP keeps the error until it is asked for, and the next library would take it for its own. */
    hip.hipGetLastError();
    error_set("%s failed with %s (%d): %s", function, hip.hipGetErrorName(result), result,
              hip.hipGetErrorString(result));
    return result == ROCM_ERROR_OUT_OF_MEMORY ? TC_ERROR_NO_MEMORY : TC_ERROR_DRIVER;
}

tc_status hip_check_library(void *library)
{
    /* The loader binds a library to the program's symbols first, and then to what it needs. */
    void *bound = dlsym(RTLD_DEFAULT, "hipInit");
    bound = bound ? bound : dlsym(library, "hipInit");
    dlerror(); /* the host should not find our failed probes there */
    if (bound && memcmp(&bound, &hip.hipInit, sizeof bound) != 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it links another copy of the HIP runtime than this process uses; compile it "
                    "with the same release of ROCm as the program");
    }
    return TC_OK;
}
