/* The names and meanings of errors. As in the real driver, these work before cuInit. */
#include "support/fake_driver/internal.h"

struct error {
    cu_result result;
    const char *name;
    const char *meaning;
};

static const struct error errors[] = {
    {FAKE_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {DRIVER_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {FAKE_ERROR_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {FAKE_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {FAKE_ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {FAKE_ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {FAKE_ERROR_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
};

static struct error describe(cu_result result)
{
    for (size_t i = 0; i < sizeof errors / sizeof errors[0]; i++) {
        if (errors[i].result == result) {
            return errors[i];
        }
    }
    return (struct error){result, NULL, NULL};
}

static cu_result cuGetErrorName(cu_result result, const char **name)
{
    enter(__func__);
    *name = describe(result).name;
    return *name ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_VALUE;
}

static cu_result cuGetErrorString(cu_result result, const char **meaning)
{
    enter(__func__);
    *meaning = describe(result).meaning;
    return *meaning ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_VALUE;
}

struct fake_function error_functions[] = {
    {.name = "cuGetErrorName", .version = 6000, .address = (any_function)cuGetErrorName},
    {.name = "cuGetErrorString", .version = 6000, .address = (any_function)cuGetErrorString},
    {0},
};
