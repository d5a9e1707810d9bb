/* The module that TVM embeds in a library, and the device code within that. */
#include "abi/ffi/blob.h"
#include "robustness/fuzz/support/library_image.h"
#include "robustness/fuzz/support/target.h"

static void check_kernel(const struct blob_kernel *kernel)
{
    assert_non_null(kernel->launch.name);
    assert_true(kernel->argument_count <= MAX_KERNEL_ARGUMENTS);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        assert_true(kernel->arguments[i] <= PASS_TENSOR_MAP);
    }
    for (size_t i = 0; i < kernel->extent_count; i++) {
        assert_true(kernel->extents[i] < EXTENT_COUNT);
    }
}

/* A blob starts with its size, which would stop most insertions and deletions. */
static void repair_size(const struct bytes *blob)
{
    uint64_t rest = blob->size - sizeof rest;
    if (blob->size >= sizeof rest && !one_in(16)) {
        memcpy(blob->data, &rest, sizeof rest);
    }
}

bool fuzz_target(const struct bytes *input)
{
    repair_size(input);
    const struct bytes library = library_image("__tvm_ffi_main __tvm_ffi__library_bin", input);
    struct elf elf;
    struct blob blob;
    assert_ok(elf_parse(&library, &elf));
    bool is_sound = accepted(blob_read(&elf, &input_arena, &blob), BAD_FILE);
    for (size_t i = 0; is_sound && i < blob.kernel_count; i++) {
        check_kernel(&blob.kernels[i]);
    }
    free(blob.image.data);
    return is_sound && check_adding(&library, "x: f32[n], out y: f32[n]", NULL);
}
