/* The C functions that the host code calls directly. */
#include "abi/ffi/runtime.h"

#include <string.h>

#include "model/dtype.h"

static _Thread_local struct ffi_call *current_call;

static int report(struct ffi_call *call, tc_status status)
{
    if (call->status == TC_OK) {
        call->status = status;
    }
    return status == TC_OK ? 0 : -1;
}

static const struct ffi_function *find_function(const struct ffi_program *program, const char *name)
{
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (strcmp(program->kernels[i].name, name) == 0) {
            return &program->kernels[i];
        }
    }
    const struct ffi_function *builtin = ffi_builtins;
    while (builtin->name && strcmp(builtin->name, name) != 0) {
        builtin++;
    }
    return builtin->name ? builtin : NULL;
}

static int get_function(void *library, const char *name, const struct ffi_function **function)
{
    (void)library;
    struct ffi_call *call = current_call;
    const struct ffi_function *found = find_function(call->program, name);
    if (!found) {
        return report(call, fail(TC_ERROR_UNSUPPORTED,
                                 "its host code calls '%s', which only TVM's runtime has", name));
    }
    *function = found;
    return 0;
}

HOT static int call_function(const struct ffi_function *function, const struct ffi_value *values,
                             int32_t count, struct ffi_value *result)
{
    struct ffi_call *call = current_call;
    *result = (struct ffi_value){.type = FFI_NONE};
    call->result = result;
    return report(call, function->run(call, function, values, (size_t)count));
}

static void raise_error(const char *kind, const char *message)
{
    (void)kind;
    struct ffi_call *call = current_call;
    if (call->status == TC_OK) {
        call->status = fail(TC_ERROR_ARGUMENT, "its host code refused the call: %.1000s", message);
    }
}

/* A sub-byte tensor has several spellings. The host code goes on to check those itself. */
static bool is_as_asked(const tc_tensor *ours, const tc_tensor *asked)
{
    size_t size = (size_t)ours->ndim * sizeof(int64_t);
    return ours->ndim == asked->ndim && (dtype_bits(asked->dtype) < 8 || size == 0 ||
                                         memcmp(ours->shape, asked->shape, size) == 0);
}

static int allocate_result(const tc_tensor *asked, struct ffi_tensor **result)
{
    struct ffi_call *call = current_call;
    if (call->result_count == 0 || !is_as_asked(&call->results[0]->tensor, asked)) {
        return report(call, fail(TC_ERROR_ARGUMENT,
                                 "its host code makes other outputs than the signature and the "
                                 "launch description say; correct them"));
    }
    call->result_count--;
    *result = *call->results++;
    return 0;
}

static int release_result(struct ffi_tensor *result)
{
    (void)result;
    return 0;
}

static void *allocate_scratch(int device_type, int device, uint64_t size, int code, int bits)
{
    (void)device;
    (void)code;
    (void)bits;
    struct ffi_call *call = current_call;
    uintptr_t start = call->scratch;
    if ((device_type == TC_DEVICE_CUDA) != (call->functions != NULL)) {
        report(call, fail(TC_ERROR_UNSUPPORTED, "its host code wants scratch on another device"));
        return NULL;
    }
    if (size > call->scratch_end - start || call->live_scratch_count == MAX_LIVE_SCRATCH) {
        report(call, fail(TC_ERROR_ARGUMENT, "its host code wants more scratch than the "
                                             "signature's workspace; enlarge that"));
        return NULL;
    }
    size_t padded = (size + WORKSPACE_ALIGNMENT - 1) / WORKSPACE_ALIGNMENT * WORKSPACE_ALIGNMENT;
    call->scratch = padded < call->scratch_end - start ? start + padded : call->scratch_end;
    call->live_scratch[call->live_scratch_count++] = start;
    /* NULL would mean failure, and an empty buffer is never touched. */
    return (void *)(start != 0 ? start : WORKSPACE_ALIGNMENT);
}

/* Only the latest buffer is reused, which is safe because later kernels follow on the stream. */
static int release_scratch(int device_type, int device, void *memory)
{
    (void)device_type;
    (void)device;
    struct ffi_call *call = current_call;
    size_t count = call->live_scratch_count;
    if (count > 0 && call->live_scratch[count - 1] == (uintptr_t)memory) {
        call->scratch = call->live_scratch[--call->live_scratch_count];
    }
    return 0;
}

const struct library_import ffi_imports[] = {
    {"TVMBackendGetFuncFromEnv", (any_function)get_function},
    {"TVMFFIFunctionCall", (any_function)call_function},
    {"TVMFFIErrorSetRaisedFromCStr", (any_function)raise_error},
    {FFI_ALLOCATES_RESULTS, (any_function)allocate_result},
    {"TVMFFIObjectDecRef", (any_function)release_result},
    {FFI_ALLOCATES_SCRATCH, (any_function)allocate_scratch},
    {"TVMBackendFreeWorkspace", (any_function)release_scratch},
    {NULL, NULL},
};

HOT tc_status ffi_run(struct ffi_call *call, const struct ffi_value *values, size_t count)
{
    struct ffi_value result = {.type = FFI_NONE};
    current_call = call;
    int outcome = call->program->main(NULL, values, (int32_t)count, &result);
    current_call = NULL;
    if (outcome == 0 && call->status == TC_OK) {
        return TC_OK;
    }
    if (call->status == TC_OK) {
        return fail(TC_ERROR_KERNEL, "its host code returned %d, and gives no reason", outcome);
    }
    return call->has_launched ? TC_ERROR_KERNEL : call->status;
}
