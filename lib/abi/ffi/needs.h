/* What a library's host code needs of TVM's runtime, read without running it. */
#ifndef TC_ABI_FFI_NEEDS_H
#define TC_ABI_FFI_NEEDS_H

#include "abi/ffi/blob.h"

struct ffi_needs {
    bool allocates_results;
    bool allocates_scratch;
    bool is_cxx; /* written with tvm-ffi's C++ classes, and not generated */
    bool gets_stream;
    bool calls_gpu;           /* it imports from CUDA or ROCm */
    bool launches_for_itself; /* so we do not see all that it puts on the stream */
};

/* Anything that we do not supply is TC_ERROR_UNSUPPORTED, by name. */
tc_status ffi_read_needs(const struct elf *elf, const struct blob *blob, struct ffi_needs *needs);

/* Whether release 0.1 supplied all that the library needs. */
bool ffi_needs_suit_first_release(const struct elf *elf, const struct blob *blob);

/* Host code from LLVM imports a function by a pointer of its own, which has this before its name.
 */
#define FFI_SLOT_PREFIX "__"

#endif
