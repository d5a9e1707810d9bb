/* For an AMD GPU, Triton compiles a kernel with 32-bit offsets if its tensors were small enough. */
#ifndef TC_SOURCES_TRITON_OFFSETS_H
#define TC_SOURCES_TRITON_OFFSETS_H

#include "abi/findings.h"

/* Holds each such parameter to less than 2 GiB. `source` is the kernel's IR. */
tc_status triton_imply_offsets(const char *source, struct findings *findings);

#endif
