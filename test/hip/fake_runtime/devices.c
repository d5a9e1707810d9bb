/* Errors, devices and streams. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hip/fake_runtime/internal.h"

static const char *const arch_names[FAKE_HIP_DEVICE_COUNT] = {
    [FAKE_HIP_GFX90A] = "gfx90a:sramecc+:xnack-",
    [FAKE_HIP_GFX942] = "gfx942:sramecc+:xnack-",
    [FAKE_HIP_GFX1100] = "gfx1100",
    [FAKE_HIP_SECOND_GFX942] = "gfx942:sramecc+:xnack-",
};

static int device_count;
static char streams[FAKE_HIP_DEVICE_COUNT];
static const char *failing_function;
static hip_result failure;
static hip_result (*interceptor)(const char *function);

static _Thread_local int current_device;
static _Thread_local int capture_mode;
static _Thread_local hip_result last_error;

void fake_hip_add_devices(void)
{
    device_count = FAKE_HIP_DEVICE_COUNT;
}

void fake_hip_fail(const char *function, hip_result result)
{
    failing_function = function;
    failure = result;
}

void fake_hip_intercept(hip_result (*function)(const char *function))
{
    interceptor = function;
}

tc_stream fake_hip_stream(int device)
{
    return (tc_stream)&streams[device];
}

void fake_hip_set_device(int device)
{
    current_device = device;
}

int fake_hip_device(void)
{
    return current_device;
}

int fake_hip_capture_mode(void)
{
    return capture_mode;
}

hip_result report(hip_result result)
{
    last_error = result;
    return result;
}

hip_result scripted_result(const char *function)
{
    if (failing_function && strcmp(function, failing_function) == 0) {
        return failure;
    }
    return interceptor ? interceptor(function) : ROCM_SUCCESS;
}

int device_of_stream(tc_stream stream)
{
    for (int device = 0; device < device_count; device++) {
        if (stream == fake_hip_stream(device)) {
            return device;
        }
    }
    return (uintptr_t)stream <= ROCM_STREAM_PER_THREAD ? current_device : -1;
}

FAKE_HIP_API hip_result hipGetLastError(void)
{
    hip_result result = last_error;
    last_error = ROCM_SUCCESS;
    return result;
}

FAKE_HIP_API const char *hipGetErrorName(hip_result result)
{
    return result == ERROR_NO_DEVICE ? "hipErrorNoDevice" : "hipErrorFake";
}

FAKE_HIP_API const char *hipGetErrorString(hip_result result)
{
    static _Thread_local char text[64];
    snprintf(text, sizeof text, "a fake failure (%d)", result);
    return text;
}

FAKE_HIP_API hip_result hipInit(unsigned flags)
{
    (void)flags;
    BEGIN_CALL();
    if (getenv("FAKE_HIP_DEVICES")) {
        fake_hip_add_devices();
    }
    return device_count > 0 ? ROCM_SUCCESS : report(ERROR_NO_DEVICE);
}

FAKE_HIP_API hip_result hipGetDeviceCount(int *count)
{
    BEGIN_CALL();
    *count = device_count;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipGetDevicePropertiesR0600(struct hip_properties *properties, int device)
{
    BEGIN_CALL();
    *properties = (struct hip_properties){"Fake AMD GPU", .shared_bytes = FAKE_HIP_MAX_SHARED};
    snprintf(properties->arch_name, sizeof properties->arch_name, "%s", arch_names[device]);
    return ROCM_SUCCESS;
}

/* TileLang's init() asks only for the shared memory. */
FAKE_HIP_API hip_result hipDeviceGetAttribute(int *value, int attribute, int device)
{
    (void)attribute;
    (void)device;
    BEGIN_CALL();
    *value = FAKE_HIP_MAX_SHARED;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipGetDevice(int *device)
{
    BEGIN_CALL();
    *device = current_device;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipSetDevice(int device)
{
    BEGIN_CALL();
    if (device < 0 || device >= device_count) {
        return report(ERROR_INVALID_DEVICE);
    }
    current_device = device;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipStreamGetDevice(tc_stream stream, int *device)
{
    BEGIN_CALL();
    *device = device_of_stream(stream);
    return *device >= 0 ? ROCM_SUCCESS : report(ROCM_ERROR_CONTEXT_IS_DESTROYED);
}

FAKE_HIP_API hip_result hipStreamIsCapturing(tc_stream stream, int *state)
{
    (void)stream;
    BEGIN_CALL();
    *state = ROCM_CAPTURE_NONE;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipThreadExchangeStreamCaptureMode(int *mode)
{
    BEGIN_CALL();
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return ROCM_SUCCESS;
}
