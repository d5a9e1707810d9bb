#include "buffer.h"

#include <string.h>

tc_status buffer_allocate(const struct processor *processor, size_t size, struct buffer *buffer)
{
    *buffer = (struct buffer){.processor = processor, .size = size};
    TRY(processor_allocate(&host_processor, size, &buffer->host));
    memset(buffer->host, 0, size);
    buffer->memory = buffer->host;
    return processor->gpu ? processor_allocate(processor, size, &buffer->memory) : TC_OK;
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->memory != buffer->host) {
        processor_free(buffer->processor, buffer->memory);
    }
    processor_free(&host_processor, buffer->host);
    *buffer = (struct buffer){0};
}

tc_status buffer_upload(const struct buffer *buffer)
{
    return buffer->host
               ? processor_upload(buffer->processor, buffer->memory, buffer->host, buffer->size)
               : TC_OK;
}

tc_status buffer_download(const struct buffer *buffer)
{
    return buffer->host
               ? processor_download(buffer->processor, buffer->host, buffer->memory, buffer->size)
               : TC_OK;
}
