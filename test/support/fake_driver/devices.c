/* Initialisation and the scripted devices. */
#include <stdio.h>

#include "support/fake_driver/internal.h"

static struct {
    int arch;
    const char *model;
} devices[FAKE_MAX_DEVICES] = {{90, "Fake GPU"}, {90, "Fake GPU"}};

static int device_count = 2;

void fake_set_device_count(int count)
{
    device_count = count;
}

void fake_set_device(int ordinal, int arch, const char *model)
{
    devices[ordinal].arch = arch;
    devices[ordinal].model = model;
    if (ordinal >= device_count) {
        device_count = ordinal + 1;
    }
}

static cu_result cuInit(unsigned flags)
{
    cu_result result = enter(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (flags != 0) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    return device_count > 0 ? DRIVER_SUCCESS : FAKE_ERROR_NO_DEVICE;
}

static cu_result cuDriverGetVersion(int *version)
{
    *version = 12080;
    return enter(__func__);
}

static cu_result cuDeviceGetCount(int *count)
{
    cu_result result = enter(__func__);
    if (result == DRIVER_SUCCESS) {
        *count = device_count;
    }
    return result;
}

static cu_result enter_for_device(const char *function, cu_device device)
{
    cu_result result = enter(function);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    return device >= 0 && device < device_count ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_DEVICE;
}

static cu_result cuDeviceGet(cu_device *device, int ordinal)
{
    cu_result result = enter_for_device(__func__, ordinal);
    if (result == DRIVER_SUCCESS) {
        *device = ordinal;
    }
    return result;
}

static cu_result cuDeviceGetName(char *name, int size, cu_device device)
{
    cu_result result = enter_for_device(__func__, device);
    if (result == DRIVER_SUCCESS) {
        snprintf(name, (size_t)size, "%s", devices[device].model);
    }
    return result;
}

static cu_result cuDeviceGetAttribute(int *value, int attribute, cu_device device)
{
    cu_result result = enter_for_device(__func__, device);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    switch (attribute) {
    case DRIVER_ATTRIBUTE_CAPABILITY_MAJOR:
        *value = devices[device].arch / 10;
        return DRIVER_SUCCESS;
    case DRIVER_ATTRIBUTE_CAPABILITY_MINOR:
        *value = devices[device].arch % 10;
        return DRIVER_SUCCESS;
    case DRIVER_ATTRIBUTE_MAX_SHARED:
        *value = FAKE_MAX_SHARED;
        return DRIVER_SUCCESS;
    case DRIVER_ATTRIBUTE_L2_SIZE:
        *value = 4096;
        return DRIVER_SUCCESS;
    default:
        return FAKE_ERROR_INVALID_VALUE;
    }
}

static cu_result cuDevicePrimaryCtxRetain(cu_context *context, cu_device device)
{
    cu_result result = enter_for_device(__func__, device);
    if (result == DRIVER_SUCCESS) {
        *context = fake_primary_context(device);
    }
    return result;
}

struct fake_function device_functions[] = {
    {.name = "cuInit", .version = 2000, .address = (any_function)cuInit},
    {.name = "cuDeviceGetCount", .version = 2000, .address = (any_function)cuDeviceGetCount},
    {.name = "cuDeviceGet", .version = 2000, .address = (any_function)cuDeviceGet},
    {.name = "cuDeviceGetName", .version = 2000, .address = (any_function)cuDeviceGetName},
    {.name = "cuDeviceGetAttribute",
     .version = 2000,
     .address = (any_function)cuDeviceGetAttribute},
    {.name = "cuDevicePrimaryCtxRetain",
     .version = 7000,
     .address = (any_function)cuDevicePrimaryCtxRetain},
    {.name = "cuDriverGetVersion", .version = 2020, .address = (any_function)cuDriverGetVersion},
    {0},
};
