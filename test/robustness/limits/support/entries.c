#include "robustness/limits/support/entries.h"

#include <string.h>

#include "support/cubin.h"
#include "support/test.h"
#include "support/tilelang_entry.h"

static const char *copy_with_binary(const char *original, const char *name, const char *binary)
{
    const char *directory = scratch_path("entry");
    copy_tree(original, directory);
    copy_file(binary, format("%s/%s", directory, name));
    shell_output(format("rm -f '%s/manifest.json'", directory));
    return directory;
}

const char *copy_cython_entry(void)
{
    const char *original = find_tilelang_entries("test/fixtures/tilelang-0.1.9-cython")[0];
    return copy_with_binary(original, "kernel_lib.so", compile_kernel(STAND_IN_CALL));
}

const char *copy_tvm_ffi_entry(void)
{
    const char *original = find_tilelang_entries("test/fixtures/tilelang-0.1.16-tvm_ffi")[0];
    return copy_with_binary(original, "executable.so", compile_kernel(STAND_IN_FFI_MAIN));
}

const char *copy_triton_entry(void)
{
    char *original = format("%s", find_files("test/fixtures/triton-3.9.0/cache/*/add.ttir")[0]);
    *strrchr(original, '/') = '\0';
    return copy_with_binary(original, "add.cubin",
                            stand_in_cubin("sm_90", "add(8, 8, 8, 4, 8, 8)"));
}
