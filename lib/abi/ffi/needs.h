/* What a library's host code needs of TVM's runtime, read without running it. */
#ifndef TC_ABI_FFI_NEEDS_H
#define TC_ABI_FFI_NEEDS_H

#include "abi/ffi/blob.h"

struct ffi_needs {
    bool allocates_results;
    bool allocates_scratch;
};

/* Anything that we do not supply is TC_ERROR_UNSUPPORTED, by name. */
tc_status ffi_read_needs(const struct elf *elf, const struct blob *blob, struct ffi_needs *needs);

#endif
