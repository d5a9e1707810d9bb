#include "bench/support/bare.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "abi/ffi/runtime.h"
#undef fail

#include "support/test.h"

#define KERNEL_NAME "increment_kernel"

enum { MAX_CUBIN_SIZE = 64 * 1024, MAX_BLOB_HEADER_SIZE = 1024 };

static void load_image(const void *image, struct bare_kernel *kernel)
{
    cu_module module;
    assert_int_equal(driver.cuModuleLoadData(&module, image), 0);
    assert_int_equal(driver.cuModuleGetFunction(&kernel->function, module, KERNEL_NAME), 0);
}

static int launch_function(cu_function function, void *x, void *y)
{
    const struct cu_launch_config config = {.grid = {1, 1, 1}, .block = {BARE_COLUMNS, 1, 1}};
    return driver.cuLaunchKernelEx(&config, function, (void *[]){&x, &y}, NULL);
}

static void load_cubin(const char *path, struct bare_kernel *kernel)
{
    static _Alignas(16) char image[MAX_CUBIN_SIZE];
    int fd = open(path, O_RDONLY);
    assert_true(fd >= 0 && read(fd, image, sizeof image) > 0);
    close(fd);
    load_image(image, kernel);
}

static void launch_cubin(const struct bare_kernel *kernel, tc_tensor *x, tc_tensor *y)
{
    assert_int_equal(launch_function(kernel->function, x->data, y->data), 0);
}

static void *open_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        fail_test("%s", dlerror());
    }
    return library;
}

static void load_call(const char *path, struct bare_kernel *kernel)
{
    void *library = open_library(path);
    void *address = dlsym(library, "init");
    int (*init)(void);
    memcpy(&init, &address, sizeof init);
    assert_int_equal(init(), 0);
    kernel->entry_point = dlsym(library, "call");
}

static void launch_call(const struct bare_kernel *kernel, tc_tensor *x, tc_tensor *y)
{
    int (*call)(void *, void *, tc_stream);
    memcpy(&call, &kernel->entry_point, sizeof call);
    assert_int_equal(call(x->data, y->data, NULL), 0);
}

/* The least of TVM's runtime that the host code of that one kernel can run with. */

static cu_function function_to_launch;

TC_API int TVMBackendGetFuncFromEnv(void *library, const char *name, cu_function **function);
TC_API int TVMFFIFunctionCall(cu_function *function, struct ffi_value *values, int count,
                              struct ffi_value *result);
TC_API void TVMFFIErrorSetRaisedFromCStr(const char *kind, const char *message);

int TVMBackendGetFuncFromEnv(void *library, const char *name, cu_function **function)
{
    (void)library;
    *function = strcmp(name, KERNEL_NAME) == 0 ? &function_to_launch : NULL;
    return 0;
}

int TVMFFIFunctionCall(cu_function *function, struct ffi_value *values, int count,
                       struct ffi_value *result)
{
    (void)count;
    (void)result;
    return function ? launch_function(*function, values[0].pointer, values[1].pointer) : 0;
}

void TVMFFIErrorSetRaisedFromCStr(const char *kind, const char *message)
{
    fail_test("%s: %s", kind, message);
}

static void load_ffi(const char *path, struct bare_kernel *kernel)
{
    void *library = open_library(path);
    const void *blob = dlsym(library, "__tvm_ffi__library_bin");
    load_image(memmem(blob, MAX_BLOB_HEADER_SIZE, ELFMAG, SELFMAG), kernel);
    kernel->entry_point = dlsym(library, "__tvm_ffi_main");
}

static void launch_ffi(const struct bare_kernel *kernel, tc_tensor *x, tc_tensor *y)
{
    ffi_entry_point function;
    struct ffi_value values[] = {{FFI_DLTENSOR, .pointer = x}, {FFI_DLTENSOR, .pointer = y}};
    struct ffi_value result = {.type = FFI_NONE};
    memcpy(&function, &kernel->entry_point, sizeof function);
    function_to_launch = kernel->function;
    assert_int_equal(function(NULL, values, 2, &result), 0);
}

const struct bare_abi bare_cubin = {load_cubin, launch_cubin};
const struct bare_abi bare_call = {load_call, launch_call};
const struct bare_abi bare_ffi = {load_ffi, launch_ffi};
