/* The part of the OS seam that loads shared libraries. */
#ifndef TC_BASE_OS_LOADER_H
#define TC_BASE_OS_LOADER_H

#include "base/error.h"

/*
 * dlopen. On failure the last error is the loader's own reason, in English. The status is
 * NO_MEMORY or IO if another try may succeed, and otherwise UNSUPPORTED.
 */
tc_status os_load_library(const char *path, int flags, void **library);

#endif
