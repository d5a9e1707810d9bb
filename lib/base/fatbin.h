/* The images in a fat binary, and the GPUs that they were built for. */
#ifndef TC_BASE_FATBIN_H
#define TC_BASE_FATBIN_H

#include <stdbool.h>

#include "base/unpack.h"

struct gpu_image {
    int arch;    /* 90 for sm_90 */
    char suffix; /* 'a', 'f' or 0 */
    bool is_ptx;
};

typedef tc_status (*gpu_image_visitor)(struct gpu_image image, void *context);

/* `data` is one fat binary or, as in a .nv_fatbin section, several in a row. */
tc_status fatbin_visit(const char *data, size_t size, gpu_image_visitor visit, void *context);

/* The same for the fat binaries that lie among other data. */
tc_status fatbin_search(const char *data, size_t size, gpu_image_visitor visit, void *context);

struct fatbin_image {
    struct gpu_image gpu;
    struct bytes payload; /* borrowed */
    enum compression compression;
    uint64_t plain_size;
};

typedef tc_status (*fatbin_image_visitor)(const struct fatbin_image *image, void *context);

bool is_fatbin(const struct bytes *file);

/* The length of the fat binary with which the data start, or 0. */
size_t fatbin_length(const struct bytes *data);

/* Visits each cubin and PTX. The file must be one fat binary, since the driver loads only one. */
tc_status fatbin_visit_file(const struct bytes *file, fatbin_image_visitor visit, void *context);

#endif
