/* The CUDA runtime that nvcc links into a library. */
#ifndef TC_ABI_CUDART_H
#define TC_ABI_CUDART_H

#include "base/elf.h"

/*
 * That runtime starts, and loads each kernel, inside the first launch. This has it do so now, on
 * the current context, if the file's symbols allow. `base` is where the library has been loaded.
 * It runs no kernel, and leaves any failure for the launch to report.
 */
void cudart_load_kernels(const struct elf *elf, uintptr_t base);

#endif
