/* The C functions that the host code calls directly. */
#include "abi/ffi/runtime.h"

#include <string.h>

#include "abi/ffi/names.h"
#include "base/slow_lock.h"
#include "model/dtype.h"

enum { MAX_MESSAGE_LENGTH = 2000 };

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

/* Host code from LLVM has each function that it asks for looked up through this. */
static int initialise_once(void **handle, int (*make)(void **made))
{
    static struct slow_lock lock = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    if (__atomic_load_n(handle, __ATOMIC_ACQUIRE)) {
        return 0;
    }
    slow_lock_take(&lock);
    void *made = *handle;
    int outcome = made ? 0 : make(&made);
    if (outcome == 0) {
        __atomic_store_n(handle, made, __ATOMIC_RELEASE);
    }
    slow_lock_release(&lock);
    return outcome;
}

static tc_stream get_stream(int32_t device_type, int32_t device)
{
    (void)device;
    struct ffi_call *call = current_call;
    if (!call || call->device.device_type == TC_DEVICE_HOST || device_type == TC_DEVICE_HOST) {
        return NULL;
    }
    call->has_launched = true;
    return call->queue->stream;
}

/*
 * Starts the message of an error that the host code raises. False if that is not the call's first.
 * Generated code that leaves its launches to us raises errors only about its arguments.
 */
static bool start_error(const char *kind)
{
    struct ffi_call *call = current_call;
    if (!call || call->status != TC_OK) {
        return false;
    }
    const struct ffi_needs *needs = &call->program->needs;
    bool is_refusal = same_text(kind, "TypeError") || same_text(kind, "ValueError") ||
                      !(needs->is_cxx || needs->launches_for_itself);
    call->status = is_refusal ? fail(TC_ERROR_ARGUMENT, "its host code refused the call: ")
                              : fail(TC_ERROR_KERNEL, "its host code raised %.100s: ", kind);
    return true;
}

static void raise_parts(const char *kind, const char *const *parts, int32_t count)
{
    size_t room = start_error(kind) ? MAX_MESSAGE_LENGTH : 0;
    for (int32_t i = 0; i < count && room > 0; i++) {
        size_t length = parts[i] ? strnlen(parts[i], room) : 0;
        error_append("%.*s", (int)length, length > 0 ? parts[i] : "");
        room -= length;
    }
}

static void raise_message(const char *kind, const char *message)
{
    raise_parts(kind, &message, 1);
}

/* We take no reference, so the module frees the object. Its texts end with a null character. */
static void raise_object(const struct ffi_error *error)
{
    raise_message(error->kind.data, error->message.data);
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
    if (call->program->needs.is_cxx) {
        return report(call, fail(TC_ERROR_UNSUPPORTED,
                                 "its host code allocates a tensor; use a function that takes its "
                                 "outputs and its scratch as arguments"));
    }
    if (call->result_count == 0 || !is_as_asked(&call->results[0]->tensor, asked)) {
        return report(call, fail(TC_ERROR_ARGUMENT,
                                 "its host code makes other outputs than the signature and the "
                                 "launch description say; correct them"));
    }
    call->result_count--;
    *result = *call->results++;
    return 0;
}

static void *allocate_scratch(int device_type, int device, uint64_t size, int code, int bits)
{
    (void)device;
    (void)code;
    (void)bits;
    struct ffi_call *call = current_call;
    uintptr_t start = call->scratch;
    if (device_type != call->device.device_type) {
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

static const struct library_import imports[] = {
    {FFI_FINDS_FUNCTION, (any_function)get_function},
    {FFI_FINDS_FUNCTION_FORMERLY, (any_function)get_function},
    {"TVMFFIHandleInitOnce", (any_function)initialise_once},
    {"TVMFFIFunctionCall", (any_function)call_function},
    {FFI_GETS_STREAM, (any_function)get_stream},
    {FFI_RAISES_OBJECT, (any_function)raise_object},
    {"TVMFFIErrorSetRaisedFromCStr", (any_function)raise_message},
    {"TVMFFIErrorSetRaisedFromCStrParts", (any_function)raise_parts},
    {"TVMFFIErrorMoveFromRaised", (any_function)ffi_take_error},
    {"TVMFFIBacktrace", (any_function)ffi_backtrace},
    {"TVMFFIGetTypeInfo", (any_function)ffi_describe_type},
    {"TVMFFIStringFromByteArray", (any_function)ffi_make_string},
    {"TVMFFIDataTypeToString", (any_function)ffi_name_dtype},
    {"TVMFFIObjectIncRef", (any_function)ffi_retain},
    {"TVMFFIObjectDecRef", (any_function)ffi_release},
    {FFI_ALLOCATES_RESULTS, (any_function)allocate_result},
    {FFI_ALLOCATES_SCRATCH, (any_function)allocate_scratch},
    {"TVMBackendFreeWorkspace", (any_function)release_scratch},
    {NULL, NULL},
};

const struct library_runtime ffi_runtime = {FFI_RUNTIME, imports};

HOT tc_status ffi_run(struct ffi_call *call, ffi_entry_point function,
                      const struct ffi_value *values, size_t count)
{
    struct ffi_value result = {.type = FFI_NONE};
    current_call = call;
    int outcome = function(NULL, values, (int32_t)count, &result);
    current_call = NULL;
    if (result.type >= FFI_OBJECT && outcome == 0) {
        ffi_release(result.pointer);
    }
    if (outcome == 0 && call->status == TC_OK) {
        return TC_OK;
    }
    if (call->status == TC_OK) {
        return fail(TC_ERROR_KERNEL, "its host code returned %d, and gives no reason", outcome);
    }
    return call->has_launched ? TC_ERROR_KERNEL : call->status;
}
