/* What is assumed of a TileLang entry whose device source has been deleted. */
#include <libgen.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"
#include "support/ffi_library.h"
#include "support/tilelang_entry.h"

#define REST ", 1.0, bf16[64] cuda 0, 0, f32[2, 64] cuda 0"

static tc_status look_up(const char *path, const char *arguments)
{
    return lookup(view_with(path, 0, "sm_100", NULL), "affine", arguments, NULL);
}

static void on_blackwell_any_tensor_may_need_32_bytes(void **state)
{
    (void)state;
    const char *entry = scratch_path("entry");
    const char *source = shell_output("grep -rl --include=device_kernel.cu affine_kernel "
                                      "test/fixtures/tilelang-0.1.16-tvm_ffi");
    copy_tree(dirname(format("%s", source)), entry);
    const struct ffi_module module = {"cuda", "affine_kernel", "3:64", "blockIdx.x",
                                      stand_in_cubin("sm_100", "affine_kernel(8)")};
    copy_file(ffi_library(module, ""), format("%s/executable.so", entry));
    record_in_manifest(format("%s/executable.so", entry));
    assert_ok(look_up(entry, "f16[2, 64] + 16 cuda 0" REST));

    assert_int_equal(unlink(format("%s/device_kernel.cu", entry)), 0);
    assert_ok(look_up(entry, "f16[2, 64] cuda 0" REST));
    assert_error(look_up(entry, "f16[2, 64] + 16 cuda 0" REST), TC_ERROR_LAYOUT, "expected 32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_blackwell_any_tensor_may_need_32_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
