/* Where kernels run, with its memory handled alike whether that is the host or a GPU. */
#ifndef TOOL_DATA_PROCESSOR_H
#define TOOL_DATA_PROCESSOR_H

#include "base/error.h"
#include "device/device.h"

enum { PROCESSOR_HOST = -1 };

struct processor {
    const struct device *gpu; /* NULL for the host */
    tc_device device;
    bool switched_context;
};

extern const struct processor host_processor;

/* As --device takes it, and as reports give it: "host", or a GPU's ordinal. */
const char *processor_name(int ordinal);

/* That name as people read it, such as "GPU 0". */
const char *processor_label(const char *name);

/* Such as "CUDA 13.0", from cuDriverGetVersion's number. */
const char *driver_label(int version);

/* Takes a GPU's ordinal or PROCESSOR_HOST. A GPU's context is current until the close. */
tc_status processor_open(int ordinal, struct processor *processor);
void processor_close(struct processor *processor);

/* Waits for the default stream. A fault in a kernel shows here, as TC_ERROR_KERNEL. */
tc_status processor_wait(const struct processor *processor);

/* The memory suits any alignment that a signature can ask for. Even a size of 0 gets an address. */
tc_status processor_allocate(const struct processor *processor, size_t size, void **memory);
void processor_free(const struct processor *processor, void *memory);

/* These are queued on the default stream. */
tc_status processor_set(const struct processor *processor, void *memory, int byte, size_t size);
tc_status processor_copy(const struct processor *processor, void *to, const void *from,
                         size_t size);

/* To and from the host. */
tc_status processor_upload(const struct processor *processor, void *to, const void *from,
                           size_t size);
tc_status processor_download(const struct processor *processor, void *to, const void *from,
                             size_t size);

#endif
