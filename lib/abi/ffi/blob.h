/* The device code that TVM embeds in a library, and what it records of each kernel. */
#ifndef TC_ABI_FFI_BLOB_H
#define TC_ABI_FFI_BLOB_H

#include "base/elf.h"
#include "device/module.h"

enum { MAX_BLOB_KERNELS = 256, MAX_KERNEL_ARGUMENTS = 256 };

/* How a value from the host code becomes a kernel's argument. */
enum passing { PASS_WORD, PASS_F32, PASS_TENSOR_MAP };

struct blob_kernel {
    struct gpu_launch launch; /* with no function, and each extent's default */
    struct function_needs needs;
    const enum passing *arguments;
    size_t argument_count;
    enum extent extents[EXTENT_COUNT]; /* what the values after the arguments set */
    size_t extent_count;
};

struct blob {
    struct blob_kernel *kernels;
    size_t kernel_count;
    struct bytes image; /* an aligned copy to free; its data is NULL if there is none */
    bool is_source;     /* TVM has not compiled the image */
};

/* What we do not know is TC_ERROR_UNSUPPORTED. Free the image whatever the result. */
tc_status blob_read(const struct elf *elf, struct arena *arena, struct blob *blob);

#endif
