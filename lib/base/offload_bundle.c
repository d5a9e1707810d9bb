/*
 * A bundle is little-endian and unaligned, and its numbers have 64 bits.
 *
 *     bundle    magic, count, that many rows, the contents that they point to
 *     row       offset from the start of the bundle, size, length of the name, name
 *
 * A name is such as "hipv4-amdgcn-amd-amdhsa--gfx90a". One empty row stands for the host.
 */
#include "base/offload_bundle.h"

#include <string.h>

#include "base/code_object.h"
#include "base/error.h"

#define MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"

struct row {
    uint64_t offset;
    uint64_t size;
    uint64_t name_length;
};

static bool begins_with(const char *data, size_t size, const char *text)
{
    return size >= strlen(text) && memcmp(data, text, strlen(text)) == 0;
}

bool offload_bundle_has_magic(const char *data, size_t size)
{
    return begins_with(data, size, MAGIC) || begins_with(data, size, COMPRESSED_MAGIC);
}

static tc_status fail_damaged(void)
{
    return fail(TC_ERROR_CORRUPT, "its offload bundle is damaged; compile it again");
}

/* HIP is given no size, and so would follow a damaged row out of the bundle. */
static tc_status visit_one(const char *data, size_t size, fatbin_image_visitor visit, void *context,
                           size_t *end)
{
    if (begins_with(data, size, COMPRESSED_MAGIC)) {
        return fail(TC_ERROR_UNSUPPORTED, "its device code is compressed, so we cannot tell its "
                                          "target; compile it with --no-offload-compress");
    }
    uint64_t count;
    size_t at = strlen(MAGIC) + sizeof count;
    if (!begins_with(data, size, MAGIC) || size < at) {
        return fail_damaged();
    }
    memcpy(&count, data + strlen(MAGIC), sizeof count);
    *end = at;
    for (; count > 0; count--) {
        struct row row;
        if (size - at < sizeof row) {
            return fail_damaged();
        }
        memcpy(&row, data + at, sizeof row);
        at += sizeof row;
        if (row.name_length > size - at || row.offset > size || row.size > size - row.offset) {
            return fail_damaged();
        }
        if (!begins_with(data + at, row.name_length, "host-")) {
            struct fatbin_image image = {.payload = {(char *)data + row.offset, row.size},
                                         .plain_size = row.size};
            TRY(code_object_target(data + at, row.name_length, &image.gpu));
            TRY(visit(&image, context));
        }
        at += row.name_length;
        *end = row.offset + row.size > *end ? row.offset + row.size : *end;
    }
    *end = at > *end ? at : *end;
    return TC_OK;
}

tc_status offload_bundle_visit(const char *data, size_t size, fatbin_image_visitor visit,
                               void *context)
{
    for (size_t at = 0; at < size;) {
        size_t length = 1;
        if (data[at] != '\0') {
            TRY(visit_one(data + at, size - at, visit, context, &length));
        }
        at += length;
    }
    return TC_OK;
}
