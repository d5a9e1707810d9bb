/* NumPy's .npy files, versions 1 to 3. */
#ifndef TOOL_DATA_NPY_H
#define TOOL_DATA_NPY_H

#include "base/os.h"
#include "npy_header.h"

/* Starts zeroed. */
struct npy_file {
    struct bytes bytes;
    struct array array; /* lies in `bytes`, in this machine's byte order */
};

tc_status npy_read(const char *path, struct npy_file *file);

/* Makes the bytes of a file. The real dtypes that NumPy lacks become f32, and others their bits. */
tc_status npy_encode(const struct array *array, struct npy_file *file);

void npy_free(struct npy_file *file);

#endif
