/* Finds the code objects in an offload bundle, which is to HIP what a fat binary is to CUDA. */
#ifndef TC_BASE_OFFLOAD_BUNDLE_H
#define TC_BASE_OFFLOAD_BUNDLE_H

#include "base/fatbin.h"

bool offload_bundle_has_magic(const char *data, size_t size);

/* `data` is one bundle or, as in a .hip_fatbin section, several with padding between them. */
tc_status offload_bundle_visit(const char *data, size_t size, fatbin_image_visitor visit,
                               void *context);

#endif
