#ifndef TC_SOURCES_TILELANG_KERNEL_NAME_H
#define TC_SOURCES_TILELANG_KERNEL_NAME_H

#include "base/arena.h"

/* The function F whose device source this is, going by its kernels: F_kernel, F_kernel_1... */
tc_status kernel_name_of(const char *device_source, struct arena *arena, const char **name);

#endif
