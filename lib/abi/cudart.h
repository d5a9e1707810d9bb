/* The CUDA runtime that nvcc links into a library. */
#ifndef TC_ABI_CUDART_H
#define TC_ABI_CUDART_H

#include "base/elf.h"

/*
 * That runtime starts, and loads each kernel, inside the first launch. This has it do so now, on
 * the current context, if the file's symbols allow. `base` is where the library has been loaded.
 * It runs no kernel. If the driver is too old for the runtime or the code, that is
 * TC_ERROR_UNSUPPORTED. Any other failure is left for the launch to report.
 */
tc_status cudart_load_kernels(const struct elf *elf, uintptr_t base);

/* The same test of the driver, for a loaded library that uses the shared runtime. */
tc_status cudart_check_shared(void *library);

#endif
