#include "gpu/ffi/exports.h"

#include <dlfcn.h>
#include <string.h>

#include <tilecache/inspect.h>

const struct real_export exports[EXPORT_COUNT] = {
    {"attention", "func", "0123n4nnnnnnnnntnn", false},
    {"rms_norm", "func", "01nn2nnne", false},
    {"silu_and_mul", "silu_and_mul", "10f", false},
    {"gemm", "gemm", "012", false},
    {"affine_c", "affine", "01", true},
    {"affine_llvm", "affine", "01", true},
};

static struct {
    int (*find_global)(const struct ffi_text *name, void **function);
    int (*call)(void *function, struct ffi_value *values, int32_t count, struct ffi_value *result);
    int (*set_stream)(int32_t device_type, int32_t device, tc_stream stream, tc_stream *before);
    void (*take_error)(struct ffi_error **error);
} runtime;

struct export_call *open_export(const struct real_export *real)
{
    struct export_call *call = scratch_memory(sizeof *call);
    call->real = real;
    call->saved = read_case(build_path(format("caches/ffi/cases/%s-0.json", real->name)));
    call->cache = open_cache(call->saved->cache);
    call->entry = only_entry(call->cache, real->name);
    for (size_t i = 0; i < call->saved->nargs; i++) {
        struct case_tensor *tensor = call->saved->tensors[i];
        call->args[i] = tensor ? tc_arg_tensor(&tensor->tensor) : call->saved->others[i];
    }
    return call;
}

static void *open_library(const char *path, int flags)
{
    void *library = dlopen(path, flags);
    if (!library) {
        fail_test("%s", dlerror());
    }
    return library;
}

static void *open_runtime(const char *name)
{
    return open_library(build_path(format("caches/ffi/runtimes/%s", name)),
                        RTLD_LAZY | RTLD_GLOBAL);
}

static const char *take_message(void)
{
    struct ffi_error *error;
    runtime.take_error(&error);
    assert_non_null(error);
    return error->message.data;
}

static void load_module(const char *path)
{
    const char *name = "ffi.ModuleLoadFromFile";
    void *load = NULL;
    struct ffi_value module = {0};
    assert_int_equal(runtime.find_global(&(struct ffi_text){name, strlen(name)}, &load), 0);
    if (runtime.call(load, &(struct ffi_value){FFI_STRING, .pointer = (void *)path}, 1, &module)) {
        fail_test("%s", take_message());
    }
}

static struct ffi_value tensor_value(const tc_tensor *tensor)
{
    struct ffi_tensor *object = scratch_memory(sizeof *object);
    int64_t *strides = scratch_memory(TC_MAX_RANK * sizeof *strides);
    int64_t stride = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
    object->tensor = *tensor;
    object->tensor.strides = strides;
    return ffi_lend(&object->header, FFI_TENSOR);
}

static struct ffi_value value_of(char letter, const struct saved_case *saved)
{
    static struct ffi_value nones[2];
    static struct ffi_tuple tuple = {.items = nones, .count = 2, .capacity = 2};
    switch (letter) {
    case 'n':
        return (struct ffi_value){.type = FFI_NONE};
    case 'f':
        return (struct ffi_value){.type = FFI_BOOL};
    case 'e':
        return (struct ffi_value){FFI_FLOAT, .real = 1e-5};
    case 't':
        return ffi_lend(&tuple.header, FFI_TUPLE);
    default:
        break;
    }
    size_t index = (size_t)(letter - '0');
    const json_t *number = json_array_get(json_object_get(saved->record, "args"), index);
    return saved->tensors[index] ? tensor_value(&saved->tensors[index]->tensor)
                                 : (struct ffi_value){FFI_FLOAT, .real = json_real_value(number)};
}

void load_directly(struct export_call *call, tc_stream stream)
{
    void *library = open_runtime("libtvm_ffi.so");
    *(void **)&runtime.find_global = dlsym(library, "TVMFFIFunctionGetGlobal");
    *(void **)&runtime.call = dlsym(library, "TVMFFIFunctionCall");
    *(void **)&runtime.set_stream = dlsym(library, "TVMFFIEnvSetStream");
    *(void **)&runtime.take_error = dlsym(library, "TVMFFIErrorMoveFromRaised");
    if (call->real->is_from_tvm) {
        open_runtime("libtvm_runtime_cuda.so");
    }
    assert_int_equal(runtime.set_stream(TC_DEVICE_CUDA, 0, stream, NULL), 0);

    const char *copy = scratch_path("module.so");
    copy_file(tc_entry_describe(call->entry)->binary_path, copy);
    load_module(copy);
    *(void **)&call->function =
        dlsym(open_library(copy, RTLD_LAZY), format("__tvm_ffi_%s", call->real->function));
    assert_non_null(call->function);
    for (const char *letter = call->real->values; *letter; letter++) {
        call->values[call->value_count++] = value_of(*letter, call->saved);
    }
}

const char *call_directly(const struct export_call *call)
{
    struct ffi_value result = {.type = FFI_NONE};
    return call->function(NULL, call->values, call->value_count, &result) ? take_message() : NULL;
}
