#include "buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { BUFFER_ALIGNMENT = 256 };

tc_status processor_open(int ordinal, struct processor *processor)
{
    *processor = (struct processor){.device = {TC_DEVICE_HOST, 0}};
    if (ordinal == PROCESSOR_HOST) {
        return TC_OK;
    }
    processor->device = (tc_device){TC_DEVICE_CUDA, ordinal};
    tc_status status = device_open(ordinal, &processor->gpu);
    return status == TC_OK ? device_enter(processor->gpu, &processor->switched_context) : status;
}

void processor_close(struct processor *processor)
{
    device_leave(processor->switched_context);
    processor->switched_context = false;
}

tc_status processor_wait(const struct processor *processor)
{
    if (processor->gpu &&
        driver_check(driver.cuStreamSynchronize(NULL), "cuStreamSynchronize") != TC_OK) {
        return fail_within(TC_ERROR_KERNEL, "the kernel failed on the GPU");
    }
    return TC_OK;
}

static bool is_on_gpu(const struct buffer *buffer)
{
    return buffer->memory != buffer->host;
}

tc_status buffer_allocate(const struct processor *processor, size_t size, struct buffer *buffer)
{
    /* Even an empty tensor gets an address, and the driver refuses a size of 0. */
    size_t capacity = size > 0 ? size : 1;
    void *host = NULL;
    if (posix_memalign(&host, BUFFER_ALIGNMENT, capacity) != 0) {
        return fail(TC_ERROR_NO_MEMORY, "cannot allocate %zu bytes; choose smaller sizes", size);
    }
    cu_address address = (uintptr_t)host;
    if (processor->gpu) {
        tc_status status = driver_check(driver.cuMemAlloc(&address, capacity), "cuMemAlloc");
        if (status != TC_OK) {
            free(host);
            return fail_within(status, "cannot allocate %zu bytes on the GPU", size);
        }
    }
    memset(host, 0, capacity);
    *buffer = (struct buffer){host, (void *)(uintptr_t)address, size};
    return TC_OK;
}

void buffer_free(struct buffer *buffer)
{
    if (is_on_gpu(buffer)) {
        driver.cuMemFree((uintptr_t)buffer->memory);
    }
    free(buffer->host);
    *buffer = (struct buffer){0};
}

tc_status buffer_upload(const struct buffer *buffer)
{
    if (!is_on_gpu(buffer)) {
        return TC_OK;
    }
    return driver_check(driver.cuMemcpyHtoD((uintptr_t)buffer->memory, buffer->host, buffer->size),
                        "cuMemcpyHtoD");
}

tc_status buffer_download(const struct buffer *buffer)
{
    if (!is_on_gpu(buffer)) {
        return TC_OK;
    }
    return driver_check(driver.cuMemcpyDtoH(buffer->host, (uintptr_t)buffer->memory, buffer->size),
                        "cuMemcpyDtoH");
}
