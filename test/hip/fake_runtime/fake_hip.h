/*
 * A stand-in for libamdhip64.so.6, for the library and for the host code that hipcc generates. It
 * runs no device code, and knows only the kernels of test/fixtures/hip. It never allocates.
 */
#ifndef TEST_HIP_FAKE_RUNTIME_FAKE_HIP_H
#define TEST_HIP_FAKE_RUNTIME_FAKE_HIP_H

#include "device/hip_api.h"

#define FAKE_HIP_API __attribute__((visibility("default")))

enum { FAKE_HIP_GFX90A, FAKE_HIP_GFX942, FAKE_HIP_GFX1100, FAKE_HIP_SECOND_GFX942 };
enum { FAKE_HIP_DEVICE_COUNT = 4, FAKE_HIP_MAX_SHARED = 64 * 1024 };

/* Until this is called, or $FAKE_HIP_DEVICES is set, the machine has no AMD GPU. */
FAKE_HIP_API void fake_hip_add_devices(void);

/* Makes every call of `function` fail with `result`. NULL ends that. */
FAKE_HIP_API void fake_hip_fail(const char *function, hip_result result);

/* Asks `interceptor` before each call, which fails unless it says ROCM_SUCCESS. */
FAKE_HIP_API void fake_hip_intercept(hip_result (*interceptor)(const char *function));

/* What a program would do with HIP itself. Each device has one stream besides the default. */
FAKE_HIP_API tc_stream fake_hip_stream(int device);
FAKE_HIP_API void fake_hip_set_device(int device);
FAKE_HIP_API int fake_hip_device(void);
FAKE_HIP_API int fake_hip_capture_mode(void);

/*
 * Takes the work done since the last call. It has a line for each fill or launch, with the bytes of
 * each argument as a hexadecimal number:
 *
 *     device 0, own stream: scale_kernel<<<[3, 1, 1], [64, 1, 1], 0>>>(0000000000001000, 00000003)
 */
FAKE_HIP_API const char *fake_hip_take_work(void);

#endif
