/*
 * What the device code for an AMD GPU says of itself. A code object, or .hsaco, is an ELF file with
 * a note in MessagePack, which LLVM's "User Guide for AMDGPU Backend" describes.
 */
#ifndef TC_BASE_CODE_OBJECT_H
#define TC_BASE_CODE_OBJECT_H

#include "base/cubin.h"

bool is_code_object(const struct elf *elf);

/* The GPU that a code object is for or, failing that, a cubin. */
tc_status elf_read_gpu(const struct elf *elf, struct gpu_image *image);

/* From the name of a target, such as "amdgcn-amd-amdhsa--gfx90a:xnack-". */
tc_status code_object_target(const char *name, size_t length, struct gpu_image *image);

/* As cubin_kernel_name and cubin_read_kernel. Arguments that the runtime adds are not counted. */
const char *code_object_kernel_name(const struct elf *elf, size_t index);
tc_status code_object_read_kernel(const struct elf *elf, const char *name,
                                  struct cubin_kernel *kernel);

#endif
