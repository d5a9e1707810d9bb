/* Memory for a kernel, handled alike whether it runs on the host or on a GPU. */
#ifndef TOOL_DATA_BUFFER_H
#define TOOL_DATA_BUFFER_H

#include "device/device.h"

enum { PROCESSOR_HOST = -1 };

/* Where kernels run. */
struct processor {
    const struct device *gpu; /* NULL for the host */
    tc_device device;
    bool switched_context;
};

/* Takes a GPU's ordinal or PROCESSOR_HOST. A GPU's context is current until the close. */
tc_status processor_open(int ordinal, struct processor *processor);
void processor_close(struct processor *processor);

/* Waits for the default stream. A fault in a kernel shows here, as TC_ERROR_KERNEL. */
tc_status processor_wait(const struct processor *processor);

/* Starts zeroed. */
struct buffer {
    void *host;   /* what the tool reads and writes */
    void *memory; /* what the kernel gets: the same, or a copy on the GPU */
    size_t size;
};

/* Both sides suit any alignment that a signature can ask for. The host's side is zeroed. */
tc_status buffer_allocate(const struct processor *processor, size_t size, struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Bring one side up to date with the other. */
tc_status buffer_upload(const struct buffer *buffer);
tc_status buffer_download(const struct buffer *buffer);

#endif
