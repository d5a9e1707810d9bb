#include "device/module.h"

#include "base/error.h"

tc_status module_load(const void *image, cu_module *module)
{
    cu_result result = driver.cuModuleLoadData(module, image);
    tc_status status = driver_check(result, "cuModuleLoadData");
    if (result == DRIVER_ERROR_INVALID_IMAGE || result == DRIVER_ERROR_NO_BINARY_FOR_GPU ||
        result == DRIVER_ERROR_UNSUPPORTED_PTX_VERSION) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s; update the driver, or compile the kernel with a toolkit no newer than it",
                    tc_last_error());
    }
    return status;
}

static tc_status set_attribute(cu_function function, int attribute, int value)
{
    return driver_check(driver.cuFuncSetAttribute(function, attribute, value),
                        "cuFuncSetAttribute");
}

static tc_status allow_all_shared_memory(const struct device *device, cu_function function,
                                         int64_t needed)
{
    int fixed = 0;
    cu_result result = driver.cuFuncGetAttribute(&fixed, DRIVER_FUNCTION_STATIC_SHARED, function);
    TRY(driver_check(result, "cuFuncGetAttribute"));
    int allowed = device->max_shared_memory - fixed;
    TRY(device_check_shared_memory(device, needed, allowed));
    return set_attribute(function, DRIVER_FUNCTION_MAX_DYNAMIC_SHARED, allowed);
}

tc_status module_cuda_function(const struct device *device, cu_module module, const char *name,
                               struct function_needs needs, cu_function *function)
{
    tc_status status =
        driver_check(driver.cuModuleGetFunction(function, module, name), "cuModuleGetFunction");
    if (status == TC_OK && needs.dynamic_shared_memory) {
        status = allow_all_shared_memory(device, *function, needs.least_shared_bytes);
    }
    if (status == TC_OK && needs.clusters) {
        status = set_attribute(*function, DRIVER_FUNCTION_LARGE_CLUSTERS, 1);
    }
    return status;
}

tc_status module_function(const struct device *device, cu_module module, const char *name,
                          struct function_needs needs, cu_function *function)
{
    tc_status status = device->runtime->find_function(device, module, name, needs, function);
    return status == TC_OK ? TC_OK : fail_within(status, "kernel %s", name);
}

static unsigned list_attributes(const struct gpu_launch *launch,
                                struct cu_launch_attribute *attributes)
{
    const int64_t *cluster = &launch->extents[EXTENT_CLUSTER];
    unsigned count = 0;
    if (cluster[0] != 0) {
        attributes[count++] = (struct cu_launch_attribute){
            .id = DRIVER_LAUNCH_CLUSTER,
            .value.words = {(unsigned)cluster[0], (unsigned)cluster[1], (unsigned)cluster[2]},
        };
    }
    if (launch->is_cooperative) {
        attributes[count++] =
            (struct cu_launch_attribute){.id = DRIVER_LAUNCH_COOPERATIVE, .value.words = {1}};
    }
    if (launch->is_programmatic) {
        attributes[count++] =
            (struct cu_launch_attribute){.id = DRIVER_LAUNCH_PROGRAMMATIC, .value.words = {1}};
    }
    return count;
}

HOT tc_status gpu_launch(const struct gpu_launch *launch, tc_stream stream)
{
    const int64_t *extents = launch->extents;
    if (!gpu_launch_is_in_range(launch)) {
        return gpu_launch_refuse(launch);
    }

    struct cu_launch_attribute attributes[3];
    struct cu_launch_config config = {
        .shared_bytes = (unsigned)extents[EXTENT_SHARED],
        .stream = stream,
        .attributes = attributes,
        .attribute_count = list_attributes(launch, attributes),
    };
    for (size_t axis = 0; axis < 3; axis++) {
        config.grid[axis] = (unsigned)extents[EXTENT_GRID + axis];
        config.block[axis] = (unsigned)extents[EXTENT_BLOCK + axis];
    }
    cu_result result = driver.cuLaunchKernelEx(&config, launch->function, launch->params, NULL);
    return driver_check(result, "cuLaunchKernelEx") == TC_OK
               ? TC_OK
               : gpu_launch_fail(launch, TC_ERROR_KERNEL);
}

tc_status gpu_fill(const struct gpu_fill *fill, tc_stream stream)
{
    return driver_check(driver.cuMemsetD8Async(fill->address, fill->value, fill->size, stream),
                        "cuMemsetD8Async");
}
