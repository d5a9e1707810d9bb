/*
 * A file that a runtime loads as a module. For CUDA that is a cubin, PTX, or a fat binary that
 * holds several. For HIP it is a code object, or an offload bundle that holds several.
 */
#ifndef TC_ABI_DESCRIPTION_DEVICE_CODE_H
#define TC_ABI_DESCRIPTION_DEVICE_CODE_H

#include "base/cubin.h"
#include "model/target.h"

struct device_image {
    struct gpu_image gpu;
    const char *ptx;  /* NULL for a cubin */
    struct elf cubin; /* or a code object */
};

struct device_code {
    struct device_image *images; /* those that were read */
    size_t image_count;
    struct target target; /* of them all */
};

/* Compressed images are checked when a file is added, so loading can do without them. */
enum image_choice { READ_EVERY_IMAGE, READ_PLAIN_IMAGES };

bool is_device_code(const struct bytes *file);

/* `code` borrows the file, which must be followed by a terminator. */
tc_status device_code_read(const struct bytes *file, enum image_choice choice, struct arena *arena,
                           struct device_code *code);

/* TC_ERROR_NO_MATCH, with no message, if there is no such kernel. */
tc_status image_read_kernel(const struct device_image *image, const char *name,
                            struct cubin_kernel *kernel);

/* The limits that a kernel has in every image. They leave its parameters out. */
tc_status device_code_read_limits(const struct device_code *code, const char *name,
                                  struct cubin_kernel *limits);

/* Adds the image's kernels to the last error. */
void image_append_kernels(const struct device_image *image);

#endif
