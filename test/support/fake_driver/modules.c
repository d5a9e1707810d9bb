/* Modules, functions and launches. No device code runs: a launch is only checked and recorded. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fake_driver/internal.h"

enum {
    DEFAULT_SHARED_LIMIT = 48 * 1024,
    MAX_GRID_YZ = 65535,
    MAX_BLOCK = 1024,
    MAX_BLOCK_Z = 64,
    MAX_CLUSTER = 16,
    PORTABLE_CLUSTER = 8,
    ERROR_NOT_FOUND = 500
};

struct CUmod_st {
    cu_context context;
    struct CUfunc_st *functions;
    struct CUmod_st *next;
};

struct CUfunc_st {
    char name[FAKE_NAME_SIZE];
    cu_context context;
    atomic_int shared_limit;
    atomic_bool allows_large_clusters;
    struct CUfunc_st *next;
};

/* Modules are never unloaded, and the list keeps leak checkers from saying so. */
static struct CUmod_st *modules;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static cu_result cuModuleLoadData(cu_module *module, const void *image)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (memcmp(image, "\177ELF", 4) != 0 && memcmp(image, "\x50\xed\x55\xba", 4) != 0 &&
        !strstr(image, ".version")) {
        return DRIVER_ERROR_INVALID_IMAGE;
    }
    *module = calloc(1, sizeof **module);
    if (!*module) {
        return DRIVER_ERROR_OUT_OF_MEMORY;
    }
    pthread_mutex_lock(&lock);
    **module = (struct CUmod_st){.context = fake_current_context(), .next = modules};
    modules = *module;
    pthread_mutex_unlock(&lock);
    return DRIVER_SUCCESS;
}

static cu_function find_or_add_function(cu_module module, const char *name)
{
    for (cu_function function = module->functions; function; function = function->next) {
        if (strcmp(function->name, name) == 0) {
            return function;
        }
    }
    cu_function function = calloc(1, sizeof *function);
    if (function) {
        snprintf(function->name, sizeof function->name, "%s", name);
        function->context = module->context;
        function->shared_limit = DEFAULT_SHARED_LIMIT - FAKE_STATIC_SHARED;
        function->next = module->functions;
        module->functions = function;
    }
    return function;
}

static cu_result cuModuleGetFunction(cu_function *function, cu_module module, const char *name)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    pthread_mutex_lock(&lock);
    *function = find_or_add_function(module, name);
    pthread_mutex_unlock(&lock);
    return *function ? DRIVER_SUCCESS : ERROR_NOT_FOUND;
}

static int built_in_cluster(cu_function function)
{
    const struct fake_kernel *kernel = find_declaration(function->name);
    return kernel ? kernel->built_in_cluster : 0;
}

static cu_result cuFuncGetAttribute(int *value, int attribute, cu_function function)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (attribute == DRIVER_FUNCTION_CLUSTER_WIDTH) {
        *value = built_in_cluster(function);
        return DRIVER_SUCCESS;
    }
    *value = FAKE_STATIC_SHARED;
    return attribute == DRIVER_FUNCTION_STATIC_SHARED ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_VALUE;
}

static cu_result cuFuncSetAttribute(cu_function function, int attribute, int value)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (attribute == DRIVER_FUNCTION_LARGE_CLUSTERS) {
        function->allows_large_clusters = value != 0;
    } else if (attribute == DRIVER_FUNCTION_MAX_DYNAMIC_SHARED &&
               value + FAKE_STATIC_SHARED <= FAKE_MAX_SHARED) {
        function->shared_limit = value;
    } else {
        return FAKE_ERROR_INVALID_VALUE;
    }
    return DRIVER_SUCCESS;
}

static void take_attributes(const struct cu_launch_config *config, struct fake_launch *launch)
{
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const struct cu_launch_attribute *attribute = &config->attributes[i];
        if (attribute->id == DRIVER_LAUNCH_CLUSTER) {
            memcpy(launch->cluster, attribute->value.words, sizeof launch->cluster);
        }
        launch->is_cooperative |=
            attribute->id == DRIVER_LAUNCH_COOPERATIVE && attribute->value.words[0];
        launch->is_programmatic |=
            attribute->id == DRIVER_LAUNCH_PROGRAMMATIC && attribute->value.words[0];
    }
}

static uint64_t volume(const unsigned axes[3])
{
    return (uint64_t)axes[0] * axes[1] * axes[2];
}

static bool is_possible(const struct fake_launch *launch, cu_function function)
{
    return volume(launch->grid) > 0 && launch->grid[0] <= INT32_MAX &&
           launch->grid[1] <= MAX_GRID_YZ && launch->grid[2] <= MAX_GRID_YZ &&
           volume(launch->block) > 0 && launch->block[0] <= MAX_BLOCK &&
           launch->block[1] <= MAX_BLOCK && launch->block[2] <= MAX_BLOCK_Z &&
           volume(launch->cluster) <= MAX_CLUSTER && volume(launch->block) <= MAX_BLOCK &&
           launch->shared_bytes <= (unsigned)function->shared_limit &&
           (volume(launch->cluster) <= PORTABLE_CLUSTER || function->allows_large_clusters);
}

static bool has_whole_clusters(const struct fake_launch *launch)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (launch->cluster[axis] > 0 && launch->grid[axis] % launch->cluster[axis] != 0) {
            return false;
        }
    }
    return true;
}

cu_result bind_function(struct work *work, cu_function function)
{
    if (function->context != module_owner(fake_current_context())) {
        return FAKE_ERROR_INVALID_HANDLE;
    }
    work->function = function;
    work->launch.name = function->name;
    work->launch.context = fake_current_context();
    return is_possible(&work->launch, function) ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_VALUE;
}

static cu_result cuLaunchKernelEx(const struct cu_launch_config *config, cu_function function,
                                  void **params, void **extra)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    struct work work = {
        .type = DRIVER_NODE_KERNEL,
        .launch = {.shared_bytes = config->shared_bytes, .params = params},
    };
    memcpy(work.launch.grid, config->grid, sizeof config->grid);
    memcpy(work.launch.block, config->block, sizeof config->block);
    take_attributes(config, &work.launch);
    if (built_in_cluster(function) > 0) {
        const unsigned cluster[3] = {(unsigned)built_in_cluster(function), 1, 1};
        memcpy(work.launch.cluster, cluster, sizeof cluster);
    }
    if (extra || !has_whole_clusters(&work.launch)) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    result = bind_function(&work, function);
    return result == DRIVER_SUCCESS ? submit(&work, config->stream) : result;
}

struct fake_function module_functions[] = {
    {.name = "cuModuleLoadData", .version = 2000, .address = (any_function)cuModuleLoadData},
    {.name = "cuModuleGetFunction", .version = 2000, .address = (any_function)cuModuleGetFunction},
    {.name = "cuFuncGetAttribute", .version = 2020, .address = (any_function)cuFuncGetAttribute},
    {.name = "cuFuncSetAttribute", .version = 9000, .address = (any_function)cuFuncSetAttribute},
    {.name = "cuLaunchKernelEx", .version = 11060, .address = (any_function)cuLaunchKernelEx},
    {0},
};
