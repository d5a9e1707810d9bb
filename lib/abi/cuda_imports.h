/* Libraries that call CUDA, whether or not they hold device code. */
#ifndef TC_ABI_CUDA_IMPORTS_H
#define TC_ABI_CUDA_IMPORTS_H

#include "base/elf.h"
#include "model/target.h"

/* This takes in CUDA's runtime, its driver, and libraries such as cuBLAS. */
bool cuda_is_imported(const struct elf *elf);

/* Refuses a library that calls CUDA, unless the target is a GPU that it could serve. */
tc_status cuda_check_target(const struct elf *elf, const struct target *target);

#endif
