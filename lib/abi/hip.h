/* What a library for AMD GPUs says of its target. */
#ifndef TC_ABI_HIP_H
#define TC_ABI_HIP_H

#include "base/elf.h"
#include "model/target.h"

/* Adds the GPUs of the offload bundles in `data`, which may be empty. */
tc_status hip_add_targets(const char *data, size_t size, struct target *target);

/* Whether it imports a function of HIP's runtime, or of one of ROCm's libraries. */
bool hip_is_imported(const struct elf *elf);

/* A wrapper of such a library has no device code, and must not pass for a host kernel. */
tc_status hip_check_target(const struct bytes *file, const struct target *target);

#endif
