#include "processor.h"

#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"

enum { MEMORY_ALIGNMENT = 256 };

const struct processor host_processor = {.device = {TC_DEVICE_HOST, 0}};

const char *processor_name(int ordinal)
{
    return ordinal == PROCESSOR_HOST ? "host" : format("%d", ordinal);
}

const char *processor_label(const char *name)
{
    return same_text(name, "host") ? name : format("GPU %s", name);
}

const char *driver_label(int version)
{
    return format("CUDA %d.%d", version / 1000, version % 1000 / 10);
}

tc_status processor_open(int ordinal, struct processor *processor)
{
    *processor = host_processor;
    if (ordinal == PROCESSOR_HOST) {
        return TC_OK;
    }
    processor->device = (tc_device){TC_DEVICE_CUDA, ordinal};
    TRY(device_open(ordinal, &processor->gpu));
    return device_enter(processor->gpu, &processor->switched_context);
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

static tc_status allocate_on_host(size_t size, void **memory)
{
    if (posix_memalign(memory, MEMORY_ALIGNMENT, size) != 0) {
        return fail(TC_ERROR_NO_MEMORY, "cannot allocate %zu bytes; choose smaller sizes", size);
    }
    return TC_OK;
}

tc_status processor_allocate(const struct processor *processor, size_t size, void **memory)
{
    size_t capacity = size > 0 ? size : 1;
    *memory = NULL;
    if (!processor->gpu) {
        return allocate_on_host(capacity, memory);
    }
    cu_address address = 0;
    tc_status status = driver_check(driver.cuMemAlloc(&address, capacity), "cuMemAlloc");
    *memory = (void *)(uintptr_t)address;
    return status == TC_OK ? TC_OK
                           : fail_within(status, "cannot allocate %zu bytes on the GPU", size);
}

void processor_free(const struct processor *processor, void *memory)
{
    if (!processor->gpu) {
        free(memory);
    } else if (memory) {
        driver.cuMemFree((uintptr_t)memory);
    }
}

tc_status processor_set(const struct processor *processor, void *memory, int byte, size_t size)
{
    if (size == 0) {
        return TC_OK;
    }
    if (!processor->gpu) {
        memset(memory, byte, size);
        return TC_OK;
    }
    return driver_check(driver.cuMemsetD8Async((uintptr_t)memory, (unsigned char)byte, size, NULL),
                        "cuMemsetD8Async");
}

static tc_status copy_on_host(void *to, const void *from, size_t size)
{
    if (size > 0 && to != from) {
        memcpy(to, from, size);
    }
    return TC_OK;
}

tc_status processor_copy(const struct processor *processor, void *to, const void *from, size_t size)
{
    if (!processor->gpu || size == 0) {
        return copy_on_host(to, from, size);
    }
    return driver_check(driver.cuMemcpyDtoDAsync((uintptr_t)to, (uintptr_t)from, size, NULL),
                        "cuMemcpyDtoDAsync");
}

tc_status processor_upload(const struct processor *processor, void *to, const void *from,
                           size_t size)
{
    if (!processor->gpu || size == 0) {
        return copy_on_host(to, from, size);
    }
    return driver_check(driver.cuMemcpyHtoD((uintptr_t)to, from, size), "cuMemcpyHtoD");
}

tc_status processor_download(const struct processor *processor, void *to, const void *from,
                             size_t size)
{
    if (!processor->gpu || size == 0) {
        return copy_on_host(to, from, size);
    }
    return driver_check(driver.cuMemcpyDtoH(to, (uintptr_t)from, size), "cuMemcpyDtoH");
}
