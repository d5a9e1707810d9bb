/* What a cubin says of itself. It is an ELF file, with sections that NVIDIA does not document. */
#ifndef TC_BASE_CUBIN_H
#define TC_BASE_CUBIN_H

#include "base/elf.h"
#include "base/fatbin.h"

enum { CUBIN_MAX_PARAMS = 260 };

/* Each limit is 0 if the cubin records none. */
struct cubin_kernel {
    size_t param_count;
    size_t param_sizes[CUBIN_MAX_PARAMS]; /* in bytes */
    uint32_t max_block[3];                /* only their product counts */
    uint32_t required_block[3];
    uint32_t cluster[3];
    uint32_t registers;
    uint64_t static_shared_bytes;
};

bool is_cubin(const struct elf *elf);

/* Visits the cubins that lie, aligned, among other data, but not those within a fat binary. */
tc_status cubin_search(struct elf_section data, gpu_image_visitor visit, void *context);

struct gpu_image cubin_image(const struct elf *elf);

/* The name of kernel number `index`, or NULL past the last. */
const char *cubin_kernel_name(const struct elf *elf, size_t index);

/* TC_ERROR_NO_MATCH, with no message, if there is no such kernel. */
tc_status cubin_read_kernel(const struct elf *elf, const char *name, struct cubin_kernel *kernel);

#endif
