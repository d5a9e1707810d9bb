#include "torch_api.h"

#include <dlfcn.h>
#include <string.h>

#include <tilecache/inspect.h>

struct torch_api torch;

static struct {
    const char *name;
    const char *function; /* which returns PyTorch's number */
    tc_dtype ours;
    int32_t theirs;
} dtypes[] = {
    {"bf16", .function = "aoti_torch_dtype_bfloat16"},
    {"f16", .function = "aoti_torch_dtype_float16"},
    {"f32", .function = "aoti_torch_dtype_float32"},
    {"f64", .function = "aoti_torch_dtype_float64"},
    {"bool", .function = "aoti_torch_dtype_bool"},
    {"i8", .function = "aoti_torch_dtype_int8"},
    {"i16", .function = "aoti_torch_dtype_int16"},
    {"i32", .function = "aoti_torch_dtype_int32"},
    {"i64", .function = "aoti_torch_dtype_int64"},
    {"u8", .function = "aoti_torch_dtype_uint8"},
    {"u16", .function = "aoti_torch_dtype_uint16"},
    {"u32", .function = "aoti_torch_dtype_uint32"},
    {"u64", .function = "aoti_torch_dtype_uint64"},
    {"f8e4m3", .function = "aoti_torch_dtype_float8_e4m3fn"},
    {"f8e5m2", .function = "aoti_torch_dtype_float8_e5m2"},
    {"f8e4m3fnuz", .function = "aoti_torch_dtype_float8_e4m3fnuz"},
    {"f8e5m2fnuz", .function = "aoti_torch_dtype_float8_e5m2fnuz"},
    {"f8e8m0", .function = "torch_dtype_float8_e8m0fnu"},
    {"f4e2m1x2", .function = "torch_dtype_float4_e2m1fn_x2"},
};

enum { DTYPE_COUNT = sizeof dtypes / sizeof dtypes[0] };

/* `function` is the address of a pointer to one. */
static bool find(void *library, const char *symbol, void *function)
{
    void *address = dlsym(library, symbol);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static const char *find_dtypes(void *library)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++) {
        int32_t (*number)(void);
        if (!find(library, dtypes[i].function, &number) ||
            tc_dtype_from_name(dtypes[i].name, &dtypes[i].ours) != TC_OK) {
            return dtypes[i].function;
        }
        dtypes[i].theirs = number();
    }
    return NULL;
}

#define TORCH_SYMBOL(field, symbol, result, parameters) {#symbol, &torch.field},

const char *adapter_find_torch(void)
{
    static const struct {
        const char *symbol;
        void *function;
    } wanted[] = {TORCH_FUNCTIONS(TORCH_SYMBOL)};
    void *library = dlopen("libtorch_cpu.so", RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        return "libtorch_cpu.so";
    }
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++) {
        if (!find(library, wanted[i].symbol, wanted[i].function)) {
            return wanted[i].symbol;
        }
    }
    /* PyTorch makes an optional value with C++'s `new`, which a program may have replaced. */
    const char *operator_delete = "_ZdlPv";
    if (!find(RTLD_DEFAULT, operator_delete, &torch.free_optional) &&
        !find(library, operator_delete, &torch.free_optional)) {
        return operator_delete;
    }
    void *cuda = dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_NOLOAD);
    if (cuda) {
        find(cuda, "aoti_torch_get_current_cuda_stream", &torch.get_stream);
    }
    return find_dtypes(library);
}

bool dtype_from_torch(int32_t theirs, tc_dtype *ours)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++) {
        if (dtypes[i].theirs == theirs) {
            *ours = dtypes[i].ours;
            return true;
        }
    }
    return false;
}

bool dtype_to_torch(tc_dtype ours, int32_t *theirs)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++) {
        if (memcmp(&dtypes[i].ours, &ours, sizeof ours) == 0) {
            *theirs = dtypes[i].theirs;
            return true;
        }
    }
    return false;
}
