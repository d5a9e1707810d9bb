/*
 * Our stand-in for TVM's runtime. The host code in a library checks its arguments. Then it either
 * calls back to have each kernel launched, or asks for the stream and launches for itself. The call
 * under way on the thread says where and on what.
 */
#ifndef TC_ABI_FFI_RUNTIME_H
#define TC_ABI_FFI_RUNTIME_H

#include "abi/ffi/needs.h"
#include "abi/ffi/objects.h"
#include "abi/library.h"

#define FFI_ALLOCATES_RESULTS "TVMFFIEnvTensorAlloc"
#define FFI_ALLOCATES_SCRATCH "TVMBackendAllocWorkspace"
#define FFI_FINDS_FUNCTION "TVMFFIEnvModLookupFromImports"
#define FFI_FINDS_FUNCTION_FORMERLY "TVMBackendGetFuncFromEnv"
#define FFI_GETS_DEVICE "tl.cuda.current_device"
#define FFI_GETS_MAPPED_ADDRESS "tl.cuda.get_host_mapped_pointer"
#define FFI_GETS_STREAM "TVMFFIEnvGetStream"
#define FFI_RAISES_OBJECT "TVMFFIErrorSetRaised"

/* What a library exports. */
typedef int (*ffi_entry_point)(void *self, const struct ffi_value *values, int32_t count,
                               struct ffi_value *result);

struct ffi_call;
struct launch_replay;

/* What the host code asks for by name. It keeps the pointer for good. */
struct ffi_function {
    const char *name;
    tc_status (*run)(struct ffi_call *call, const struct ffi_function *function,
                     const struct ffi_value *values, size_t count);
    const struct blob_kernel *kernel;
    size_t index; /* of the kernel */
};

/* What every device shares of a library. */
struct ffi_program {
    struct ffi_needs needs;
    struct ffi_function *kernels;
    size_t kernel_count;
    struct arena arena; /* holds the program */
};

enum { MAX_LIVE_SCRATCH = 64 };

struct ffi_call {
    const struct ffi_program *program;
    const cu_function *functions; /* the kernels on this device */
    tc_device device;
    const struct gpu_queue *queue;
    struct launch_replay *replay; /* on which to note the launches, or NULL */

    struct ffi_tensor **results; /* the outputs that the host code has yet to ask for */
    size_t result_count;

    uintptr_t scratch; /* what is free of it */
    uintptr_t scratch_end;
    uintptr_t *live_scratch; /* room for MAX_LIVE_SCRATCH addresses */
    size_t live_scratch_count;

    struct ffi_value *result; /* of the function that the host code is calling */

    tc_status status;  /* of the first failure, whose message is the last error */
    bool has_launched; /* or it may have, since it has had the stream */
    bool has_empty_map;
};

/* Runs the host code. */
tc_status ffi_run(struct ffi_call *call, ffi_entry_point function, const struct ffi_value *values,
                  size_t count);

/* The C functions that we supply. */
extern const struct library_runtime ffi_runtime;

/* The named functions that we supply. The last has no name. */
extern const struct ffi_function ffi_builtins[];

/* The `run` of a kernel. */
tc_status ffi_launch_kernel(struct ffi_call *call, const struct ffi_function *function,
                            const struct ffi_value *values, size_t count);

#endif
