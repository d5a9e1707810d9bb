/* Finds out which GPUs the device code in a fat binary was built for. */
#ifndef TC_BASE_FATBIN_H
#define TC_BASE_FATBIN_H

#include <stdbool.h>

#include <tilecache.h>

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

#endif
