/* Memory for a kernel, with a side that the tool can read and write. */
#ifndef TOOL_DATA_BUFFER_H
#define TOOL_DATA_BUFFER_H

#include "processor.h"

/* Starts zeroed. */
struct buffer {
    const struct processor *processor;
    void *host;   /* what the tool reads and writes */
    void *memory; /* what the kernel gets: the same, or a copy on the GPU */
    size_t size;
};

/* The host's side is zeroed. Free the buffer even if this fails. */
tc_status buffer_allocate(const struct processor *processor, size_t size, struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Bring one side up to date with the other. */
tc_status buffer_upload(const struct buffer *buffer);
tc_status buffer_download(const struct buffer *buffer);

#endif
