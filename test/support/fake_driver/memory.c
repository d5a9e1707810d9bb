/* Device memory, which is host memory here, so that a kernel in plain C can use it. */
#include <stdlib.h>
#include <string.h>

#include "support/fake_driver/internal.h"

enum { ALLOCATION_ALIGNMENT = 256 };

static void *host_pointer(cu_address address)
{
    return (void *)(uintptr_t)address;
}

static cu_result cuMemAlloc(cu_address *address, size_t size)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS) {
        return result;
    }
    if (size == 0) {
        return FAKE_ERROR_INVALID_VALUE;
    }
    void *memory = NULL;
    if (posix_memalign(&memory, ALLOCATION_ALIGNMENT, size) != 0) {
        return DRIVER_ERROR_OUT_OF_MEMORY;
    }
    *address = (uintptr_t)memory;
    return DRIVER_SUCCESS;
}

static cu_result cuMemAllocHost(void **memory, size_t size)
{
    cu_address address = 0;
    cu_result result = cuMemAlloc(&address, size);
    *memory = host_pointer(address);
    return result;
}

static cu_result cuMemFree(cu_address address)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS) {
        free(host_pointer(address));
    }
    return result;
}

static cu_result cuMemcpyHtoD(cu_address to, const void *from, size_t size)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS && size > 0) {
        memcpy(host_pointer(to), from, size);
    }
    return result;
}

static cu_result cuMemcpyDtoH(void *to, cu_address from, size_t size)
{
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS && size > 0) {
        memcpy(to, host_pointer(from), size);
    }
    return result;
}

static cu_result cuMemcpyDtoDAsync(cu_address to, cu_address from, size_t size, tc_stream stream)
{
    (void)stream;
    cu_result result = enter_in_context(__func__);
    if (result == DRIVER_SUCCESS && size > 0) {
        memcpy(host_pointer(to), host_pointer(from), size);
    }
    return result;
}

static cu_result cuMemsetD8Async(cu_address address, unsigned char value, size_t size,
                                 tc_stream stream)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS || size == 0) {
        return result;
    }
    const struct work work = {
        .type = DRIVER_NODE_MEMSET,
        .fill = {.address = address, .value = value, .element_size = 1, .width = size, .height = 1},
    };
    return submit(&work, stream);
}

struct fake_function memory_functions[] = {
    {.name = "cuMemAlloc", .version = 3020, .address = (any_function)cuMemAlloc},
    {.name = "cuMemAllocHost", .version = 3020, .address = (any_function)cuMemAllocHost},
    {.name = "cuMemFree", .version = 3020, .address = (any_function)cuMemFree},
    {.name = "cuMemcpyHtoD", .version = 3020, .address = (any_function)cuMemcpyHtoD},
    {.name = "cuMemcpyDtoH", .version = 3020, .address = (any_function)cuMemcpyDtoH},
    {.name = "cuMemsetD8Async", .version = 3020, .address = (any_function)cuMemsetD8Async},
    {.name = "cuMemcpyDtoDAsync", .version = 3020, .address = (any_function)cuMemcpyDtoDAsync},
    {0},
};
