/* NVIDIA does not document this format. The layout is as nvcc 13 writes it. */
#include "base/fatbin.h"

#include <stddef.h>
#include <string.h>

#include "base/error.h"

#define FATBIN_MAGIC 0xba55ed50U

enum { KIND_PTX = 1, KIND_CUBIN = 2 };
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
    uint32_t unused[3];
    uint32_t arch;
    uint32_t name_offset;
    uint32_t name_size;
    uint64_t flags;
};

static tc_status fail_damaged(void)
{
    return fail(TC_ERROR_CORRUPT, "its device code (fat binary) is damaged");
}

static char suffix_of(uint64_t flags)
{
    if (flags & FLAG_ARCH_SPECIFIC) {
        return 'a';
    }
    return flags & FLAG_FAMILY_SPECIFIC ? 'f' : '\0';
}

static tc_status visit_images(const char *data, size_t size, gpu_image_visitor visit, void *context)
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
        offset += header.header_size + header.payload_size;
        if (header.kind == KIND_PTX || header.kind == KIND_CUBIN) {
            struct gpu_image image = {(int)header.arch, suffix_of(header.flags),
                                      header.kind == KIND_PTX};
            TRY(visit(image, context));
        }
    }
    return TC_OK;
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
        size_t left = size - offset;
        if (header.magic != FATBIN_MAGIC || header.header_size < sizeof header ||
            header.header_size > left || header.images_size > left - header.header_size) {
            return fail_damaged();
        }
        offset += header.header_size;
        TRY(visit_images(data + offset, header.images_size, visit, context));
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
            TRY(visit_images(data, header.images_size, visit, context));
            data += header.images_size;
            size -= header.images_size;
        }
    }
    return TC_OK;
}
