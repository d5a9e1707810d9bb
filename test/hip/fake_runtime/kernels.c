/* Modules, the kernels that libraries register, and work on streams. */
#include <elf.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "hip/fake_runtime/internal.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

enum { MAX_PARAMS = 8, MAX_REGISTERED = 64, WORK_SIZE = 4096 };

/* The sizes are those that `llvm-readelf --notes` shows, so that they test our reading of them. */
static const struct kernel {
    const char *name;
    size_t param_sizes[MAX_PARAMS];
} kernels[] = {
    {"scale_kernel", {8, 8, 4, 4}},
    {"matmul_kernel", {8, 8, 8, 4}},
    {"row_sums", {8, 8, 4, 4, 8, 8}},
    {"count_blocks", {8, 8, 8}},
};

enum { KERNEL_COUNT = sizeof kernels / sizeof kernels[0] };

/* A handle is the address of one of these bytes, and so tells the device that it was loaded on. */
static char modules[FAKE_HIP_DEVICE_COUNT];
static char functions[FAKE_HIP_DEVICE_COUNT * KERNEL_COUNT];

static struct {
    const void *handle;
    const struct kernel *kernel;
} registered[MAX_REGISTERED];
static atomic_size_t registered_count;

struct dim3 {
    unsigned x, y, z;
};

struct configuration {
    struct dim3 grid;
    struct dim3 block;
    size_t shared_bytes;
    tc_stream stream;
};

static _Thread_local struct configuration pushed;
static _Thread_local char work[WORK_SIZE];

const char *fake_hip_take_work(void)
{
    static _Thread_local char taken[WORK_SIZE];
    memcpy(taken, work, sizeof work);
    work[0] = '\0';
    return taken;
}

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = strlen(work);
    vsnprintf(work + length, sizeof work - length, format, arguments);
    va_end(arguments);
}

static bool begin_work(tc_stream stream)
{
    if (device_of_stream(stream) != fake_hip_device()) {
        return false;
    }
    note("device %d, %s stream: ", fake_hip_device(),
         stream == fake_hip_stream(fake_hip_device()) ? "own" : "default");
    return true;
}

static hip_result launch(const struct kernel *kernel, struct configuration how, void **params,
                         const char *manner)
{
    if (!kernel || how.grid.x == 0 || how.grid.y == 0 || how.grid.z == 0 ||
        how.shared_bytes > FAKE_HIP_MAX_SHARED || !begin_work(how.stream)) {
        return report(ROCM_ERROR_INVALID_VALUE);
    }
    note("%s<<<[%u, %u, %u], [%u, %u, %u], %zu>>>(", kernel->name, how.grid.x, how.grid.y,
         how.grid.z, how.block.x, how.block.y, how.block.z, how.shared_bytes);
    for (size_t i = 0; kernel->param_sizes[i] > 0; i++) {
        note("%s", i > 0 ? ", " : "");
        for (size_t byte = kernel->param_sizes[i]; byte > 0; byte--) {
            note("%02x", ((const unsigned char *)params[i])[byte - 1]);
        }
    }
    note(")%s\n", manner);
    return ROCM_SUCCESS;
}

static const struct kernel *kernel_named(const char *name)
{
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(kernels[i].name, name) == 0) {
            return &kernels[i];
        }
    }
    return NULL;
}

FAKE_HIP_API hip_result hipMemsetD8Async(void *address, unsigned char value, size_t size,
                                         tc_stream stream)
{
    BEGIN_CALL();
    if (!begin_work(stream)) {
        return report(ROCM_ERROR_INVALID_VALUE);
    }
    note("fill %zu bytes at %p with %d\n", size, address, value);
    return ROCM_SUCCESS;
}

/* ---- What the library calls ---- */

FAKE_HIP_API hip_result hipModuleLoadData(cu_module *module, const void *image)
{
    BEGIN_CALL();
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    if (header.e_machine != EM_AMDGPU && memcmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0) {
        return report(ROCM_ERROR_INVALID_IMAGE);
    }
    *module = (cu_module)&modules[fake_hip_device()];
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipModuleGetFunction(cu_function *function, cu_module module,
                                             const char *name)
{
    BEGIN_CALL();
    const struct kernel *kernel = kernel_named(name);
    if (!kernel) {
        return report(ERROR_NOT_FOUND);
    }
    ptrdiff_t device = (char *)module - modules;
    *function = (cu_function)&functions[device * KERNEL_COUNT + (kernel - kernels)];
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipFuncGetAttribute(int *value, int attribute, cu_function function)
{
    (void)function;
    BEGIN_CALL();
    *value = 0;
    return attribute == ROCM_FUNCTION_STATIC_SHARED ? ROCM_SUCCESS
                                                    : report(ROCM_ERROR_INVALID_VALUE);
}

/* NULL if it was loaded on another device than the current one. */
static const struct kernel *kernel_of(cu_function function)
{
    ptrdiff_t index = (char *)function - functions;
    return index / KERNEL_COUNT == fake_hip_device() ? &kernels[index % KERNEL_COUNT] : NULL;
}

FAKE_HIP_API hip_result hipModuleLaunchKernel(cu_function function, unsigned grid_x,
                                              unsigned grid_y, unsigned grid_z, unsigned block_x,
                                              unsigned block_y, unsigned block_z,
                                              unsigned shared_bytes, tc_stream stream,
                                              void **params, void **extra)
{
    BEGIN_CALL();
    const struct configuration how = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
    return launch(extra ? NULL : kernel_of(function), how, params, "");
}

FAKE_HIP_API hip_result hipModuleLaunchCooperativeKernel(cu_function function, unsigned grid_x,
                                                         unsigned grid_y, unsigned grid_z,
                                                         unsigned block_x, unsigned block_y,
                                                         unsigned block_z, unsigned shared_bytes,
                                                         tc_stream stream, void **params)
{
    BEGIN_CALL();
    const struct configuration how = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
    return launch(kernel_of(function), how, params, " cooperative");
}

/* ---- What compiled host code calls ---- */

FAKE_HIP_API void *__hipRegisterFatBinary(void *wrapper)
{
    return wrapper;
}

FAKE_HIP_API void __hipUnregisterFatBinary(void *binary)
{
    (void)binary;
}

/* It has further parameters, which say nothing. */
FAKE_HIP_API void __hipRegisterFunction(void *binary, const void *handle, const char *name)
{
    (void)binary;
    size_t index = registered_count++ % MAX_REGISTERED;
    registered[index].handle = handle;
    registered[index].kernel = kernel_named(name);
}

FAKE_HIP_API hip_result __hipPushCallConfiguration(struct dim3 grid, struct dim3 block,
                                                   size_t shared_bytes, tc_stream stream)
{
    pushed = (struct configuration){grid, block, shared_bytes, stream};
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result __hipPopCallConfiguration(struct dim3 *grid, struct dim3 *block,
                                                  size_t *shared_bytes, tc_stream *stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared_bytes = pushed.shared_bytes;
    *stream = pushed.stream;
    return ROCM_SUCCESS;
}

FAKE_HIP_API hip_result hipLaunchKernel(const void *handle, struct dim3 grid, struct dim3 block,
                                        void **params, size_t shared_bytes, tc_stream stream)
{
    BEGIN_CALL();
    const struct kernel *kernel = NULL;
    for (size_t i = 0; i < MAX_REGISTERED; i++) {
        kernel = registered[i].handle == handle ? registered[i].kernel : kernel;
    }
    return launch(kernel, (struct configuration){grid, block, shared_bytes, stream}, params, "");
}
