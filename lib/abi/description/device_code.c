#include "abi/description/device_code.h"

#include <string.h>

#include "base/code_object.h"
#include "base/offload_bundle.h"
#include "base/ptx.h"

enum { MAX_KERNELS_SHOWN = 8, MAX_NAME_SHOWN = 200, MAX_UNPACKED_BYTES = 1 << 30 };

static bool is_offload_bundle(const struct bytes *file)
{
    return offload_bundle_has_magic(file->data, file->size);
}

static bool is_for_gpu(const struct elf *elf)
{
    return is_cubin(elf) || is_code_object(elf);
}

bool is_device_code(const struct bytes *file)
{
    struct elf elf;
    return is_fatbin(file) || is_offload_bundle(file) || is_ptx(file->data) ||
           (elf_parse(file, &elf) == TC_OK && is_for_gpu(&elf));
}

static tc_status read_image(const struct bytes *bytes, bool is_text, struct device_image *image)
{
    if (is_text) {
        image->ptx = bytes->data;
        return ptx_read_target(image->ptx, &image->gpu);
    }
    TRY(elf_parse(bytes, &image->cubin));
    return is_for_gpu(&image->cubin) ? elf_read_gpu(&image->cubin, &image->gpu)
                                     : fail(TC_ERROR_CORRUPT, "its device code is no cubin");
}

struct reader {
    struct device_code *code;
    enum image_choice choice;
    struct arena *arena;
    size_t allowance; /* of bytes to unpack */
};

static tc_status add_image(struct reader *reader, const struct bytes *bytes, bool is_text)
{
    struct device_code *code = reader->code;
    code->images = arena_grow(reader->arena, code->images, code->image_count, sizeof *code->images);
    return code->images ? read_image(bytes, is_text, &code->images[code->image_count++])
                        : fail_no_memory();
}

/* Even a plain image is copied, which aligns it and gives it a terminator. */
static tc_status add_packed_image(const struct fatbin_image *image, void *context)
{
    struct reader *reader = context;
    TRY(target_add_image(image->gpu, &reader->code->target));
    if (reader->choice == READ_PLAIN_IMAGES && image->compression != COMPRESSION_NONE) {
        return TC_OK;
    }
    if (image->payload.size > MAX_UNPACKED_BYTES || image->plain_size > reader->allowance) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "its images add up to more than %d bytes; build it for fewer GPUs",
                    MAX_UNPACKED_BYTES);
    }
    reader->allowance -= image->plain_size;
    struct bytes plain = {arena_array(reader->arena, image->plain_size + 1, 1), image->plain_size};
    TRY(plain.data ? unpack(image->compression, &image->payload, &plain) : fail_no_memory());
    return add_image(reader, &plain, image->gpu.is_ptx);
}

tc_status device_code_read(const struct bytes *file, enum image_choice choice, struct arena *arena,
                           struct device_code *code)
{
    struct reader reader = {code, choice, arena, MAX_UNPACKED_BYTES};
    *code = (struct device_code){0};
    if (is_offload_bundle(file)) {
        TRY(offload_bundle_visit(file->data, file->size, add_packed_image, &reader));
        return code->image_count > 0 ? TC_OK
                                     : fail(TC_ERROR_CORRUPT, "the offload bundle is empty");
    }
    if (!is_fatbin(file)) {
        TRY(add_image(&reader, file, is_ptx(file->data)));
        return target_add_image(code->images[0].gpu, &code->target);
    }
    TRY(fatbin_visit_file(file, add_packed_image, &reader));
    if (target_is_host(&code->target)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "the fat binary holds neither a cubin nor PTX; compile it with nvcc -fatbin, "
                    "for a code of sm_N or compute_N and not only lto_N");
    }
    return TC_OK;
}

tc_status image_read_kernel(const struct device_image *image, const char *name,
                            struct cubin_kernel *kernel)
{
    if (image->ptx) {
        return ptx_read_kernel(image->ptx, name, kernel);
    }
    return is_code_object(&image->cubin) ? code_object_read_kernel(&image->cubin, name, kernel)
                                         : cubin_read_kernel(&image->cubin, name, kernel);
}

static void keep_if_shared(uint32_t axes[3], const uint32_t others[3])
{
    if (memcmp(axes, others, 3 * sizeof *axes) != 0) {
        memset(axes, 0, 3 * sizeof *axes);
    }
}

tc_status device_code_read_limits(const struct device_code *code, const char *name,
                                  struct cubin_kernel *limits)
{
    TRY(image_read_kernel(&code->images[0], name, limits));
    for (size_t i = 1; i < code->image_count; i++) {
        struct cubin_kernel other;
        TRY(image_read_kernel(&code->images[i], name, &other));
        keep_if_shared(limits->max_block, other.max_block);
        keep_if_shared(limits->required_block, other.required_block);
        keep_if_shared(limits->cluster, other.cluster);
        if (other.registers < limits->registers) {
            limits->registers = other.registers;
        }
        if (other.static_shared_bytes < limits->static_shared_bytes) {
            limits->static_shared_bytes = other.static_shared_bytes;
        }
    }
    return TC_OK;
}

static const char *kernel_name(const struct elf *elf, size_t index)
{
    return is_code_object(elf) ? code_object_kernel_name(elf, index)
                               : cubin_kernel_name(elf, index);
}

void image_append_kernels(const struct device_image *image)
{
    const char *name = image->ptx;
    for (size_t i = 0; i <= MAX_KERNELS_SHOWN; i++) {
        size_t length = MAX_NAME_SHOWN;
        name = image->ptx ? ptx_next_kernel(name, &length) : kernel_name(&image->cubin, i);
        if (!name) {
            error_append("%s", i == 0 ? "; it has no kernels" : "");
            return;
        }
        if (i < MAX_KERNELS_SHOWN) {
            error_append("%s %.*s", i > 0 ? "," : "; its kernels are:",
                         (int)(length < MAX_NAME_SHOWN ? length : MAX_NAME_SHOWN), name);
        }
    }
    error_append(" and more");
}
