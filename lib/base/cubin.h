/* What a cubin says of itself. It is an ELF file whose further sections NVIDIA does not document.
 */
#ifndef TC_BASE_CUBIN_H
#define TC_BASE_CUBIN_H

#include "base/elf.h"
#include "base/fatbin.h"

enum { CUBIN_MAX_PARAMS = 260 };

struct cubin_params {
    size_t count;
    size_t sizes[CUBIN_MAX_PARAMS]; /* in bytes */
};

bool is_cubin(const struct elf *elf);

struct gpu_image cubin_image(const struct elf *elf);

/* The name of kernel number `index`, or NULL past the last. */
const char *cubin_kernel_name(const struct elf *elf, size_t index);

/* TC_ERROR_NO_MATCH, with no message, if there is no such kernel. */
tc_status cubin_kernel_params(const struct elf *elf, const char *kernel,
                              struct cubin_params *params);

#endif
