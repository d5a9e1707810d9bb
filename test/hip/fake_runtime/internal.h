/* What the parts of the fake HIP runtime share. */
#ifndef TEST_HIP_FAKE_RUNTIME_INTERNAL_H
#define TEST_HIP_FAKE_RUNTIME_INTERNAL_H

#include "hip/fake_runtime/fake_hip.h"

/* Programs reach these through dlsym or their own declarations. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { ERROR_NO_DEVICE = 100, ERROR_INVALID_DEVICE = 101, ERROR_NOT_FOUND = 500 };

/* Keeps a failure for hipGetLastError, until that is called, as HIP 7 does. */
hip_result report(hip_result result);

/* Starts each function, and returns from it if it is to fail. */
#define BEGIN_CALL()                                                                               \
    do {                                                                                           \
        hip_result scripted = scripted_result(__func__);                                           \
        if (scripted != ROCM_SUCCESS) {                                                            \
            return report(scripted);                                                               \
        }                                                                                          \
    } while (0)

hip_result scripted_result(const char *function);

/* -1 for a stream that does not exist. */
int device_of_stream(tc_stream stream);

#endif
