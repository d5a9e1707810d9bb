/* NVIDIA does not document this format. The layout is as nvcc 13 writes it. */
#include "base/fatbin.h"

#include <stddef.h>
#include <string.h>

#include "base/error.h"

#define FATBIN_MAGIC 0xba55ed50U

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };
enum { FLAG_ARCH_SPECIFIC = 0x100000, FLAG_FAMILY_SPECIFIC = 0x200000 };
enum { FATBIN_ALIGNMENT = 8, MAX_ARCH = 9999 };

struct fatbin_header {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t images_size;
};

struct image_header {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size;
    uint32_t unused[2];
    uint32_t arch;
    uint32_t name_offset;
    uint32_t name_size;
    uint64_t flags;
};

/* It follows the header of a compressed image. */
struct size_header {
    uint64_t unused;
    uint64_t plain_size;
};

static tc_status fail_damaged(void)
{
    return fail(TC_ERROR_CORRUPT, "its device code (fat binary) is damaged or cut short");
}

static char suffix_of(uint64_t flags)
{
    if (flags & FLAG_ARCH_SPECIFIC) {
        return 'a';
    }
    return flags & FLAG_FAMILY_SPECIFIC ? 'f' : '\0';
}

static struct fatbin_image image_at(const char *data, const struct image_header *header)
{
    struct fatbin_image image = {
        .gpu = {(int)header->arch, suffix_of(header->flags), header->kind == KIND_PTX},
        .payload = {(char *)data + header->header_size, header->payload_size},
        .plain_size = header->payload_size,
    };
    struct size_header sizes = {0};
    if (header->header_size >= sizeof *header + sizeof sizes) {
        memcpy(&sizes, data + sizeof *header, sizeof sizes);
    }
    if (sizes.plain_size != 0 && header->compressed_size <= header->payload_size) {
        image.payload.size = header->compressed_size;
        image.plain_size = sizes.plain_size;
        image.compression = header->flags & FLAG_LZ4 ? COMPRESSION_LZ4 : COMPRESSION_UNKNOWN;
        image.compression = header->flags & FLAG_ZSTD ? COMPRESSION_ZSTD : image.compression;
    }
    return image;
}

static tc_status visit_images(const char *data, size_t size, fatbin_image_visitor visit,
                              void *context)
{
    size_t offset = 0;
    while (offset < size) {
        struct image_header header;
        size_t left = size - offset;
        if (left < sizeof header) {
            return fail_damaged();
        }
        memcpy(&header, data + offset, sizeof header);
        if (header.header_size < sizeof header || header.header_size > left ||
            header.payload_size > left - header.header_size || header.arch > MAX_ARCH) {
            return fail_damaged();
        }
        if (header.kind == KIND_PTX || header.kind == KIND_CUBIN) {
            struct fatbin_image image = image_at(data + offset, &header);
            TRY(visit(&image, context));
        }
        offset += header.header_size + header.payload_size;
    }
    return TC_OK;
}

struct gpu_visit {
    gpu_image_visitor visit;
    void *context;
};

static tc_status visit_gpu(const struct fatbin_image *image, void *context)
{
    const struct gpu_visit *gpu = context;
    return gpu->visit(image->gpu, gpu->context);
}

/* Reads the header of a fat binary that must lie within `size` bytes. */
static tc_status read_header(const char *data, size_t size, struct fatbin_header *header)
{
    if (size < sizeof *header) {
        return fail_damaged();
    }
    memcpy(header, data, sizeof *header);
    bool is_sound = header->magic == FATBIN_MAGIC && header->header_size >= sizeof *header &&
                    header->header_size <= size &&
                    header->images_size <= size - header->header_size;
    return is_sound ? TC_OK : fail_damaged();
}

tc_status fatbin_visit(const char *data, size_t size, gpu_image_visitor visit, void *context)
{
    size_t offset = 0;
    while (offset + sizeof(struct fatbin_header) <= size) {
        struct fatbin_header header;
        memcpy(&header, data + offset, sizeof header);
        if (header.magic == 0) { /* the linker's padding */
            offset += FATBIN_ALIGNMENT;
            continue;
        }
        TRY(read_header(data + offset, size - offset, &header));
        offset += header.header_size;
        TRY(visit_images(data + offset, header.images_size, visit_gpu,
                         &(struct gpu_visit){visit, context}));
        offset += header.images_size;
    }
    return TC_OK;
}

tc_status fatbin_search(const char *data, size_t size, gpu_image_visitor visit, void *context)
{
    struct fatbin_header header = {FATBIN_MAGIC, 1, sizeof header, 0};
    const size_t fixed_size = offsetof(struct fatbin_header, images_size);
    while (size >= sizeof header) {
        const char *found = memmem(data, size - sizeof header + fixed_size, &header, fixed_size);
        if (!found) {
            break;
        }
        memcpy(&header, found, sizeof header);
        size -= (size_t)(found - data) + sizeof header;
        data = found + sizeof header;
        if (header.images_size <= size) {
            TRY(visit_images(data, header.images_size, visit_gpu,
                             &(struct gpu_visit){visit, context}));
            data += header.images_size;
            size -= header.images_size;
        }
    }
    return TC_OK;
}

bool is_fatbin(const struct bytes *file)
{
    const uint32_t magic = FATBIN_MAGIC;
    return file->size >= sizeof magic && memcmp(file->data, &magic, sizeof magic) == 0;
}

size_t fatbin_length(const struct bytes *data)
{
    struct fatbin_header header;
    return is_fatbin(data) && read_header(data->data, data->size, &header) == TC_OK
               ? header.header_size + header.images_size
               : 0;
}

tc_status fatbin_visit_file(const struct bytes *file, fatbin_image_visitor visit, void *context)
{
    struct fatbin_header header;
    TRY(read_header(file->data, file->size, &header));
    size_t end = header.header_size + header.images_size;
    if (memmem(file->data + end, file->size - end, &header.magic, sizeof header.magic)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is several fat binaries in a row, of which the driver would load only the "
                    "first; compile the kernel's own source with nvcc -fatbin");
    }
    return visit_images(file->data + header.header_size, header.images_size, visit, context);
}
