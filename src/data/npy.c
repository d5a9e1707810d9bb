/*
 * A file is six magic bytes; a major and a minor version; the header's length, little-endian, in
 * two bytes for version 1 and four after that; the header; and the elements.
 */
#include "npy.h"

#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"

enum { MAGIC_SIZE = 6, LENGTH_OFFSET = 8, MAX_HEADER_SIZE = 1 << 20, DATA_ALIGNMENT = 64 };

static const char magic[] = "\x93NUMPY";

static tc_status cut_short(void)
{
    return fail(TC_ERROR_CORRUPT, "it ends within its header; write or copy it again");
}

static tc_status check_format(const struct bytes *bytes)
{
    if (starts_with(bytes->data, "PK")) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it is a zip archive, such as .npz or .pt; save one array with numpy.save");
    }
    if (!starts_with(bytes->data, magic)) {
        return fail(TC_ERROR_CORRUPT, "it is not a .npy file; write it with numpy.save");
    }
    if (bytes->size < LENGTH_OFFSET) {
        return cut_short();
    }
    int major = (unsigned char)bytes->data[MAGIC_SIZE];
    int minor = (unsigned char)bytes->data[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "it has .npy version %d.%d; save it as version 1.0, 2.0 or 3.0", major, minor);
    }
    return TC_OK;
}

static tc_status read_header(const struct bytes *bytes, struct npy_header *header,
                             size_t *data_offset)
{
    tc_dtype length_type = bytes->data[MAGIC_SIZE] == 1 ? TC_U16 : TC_U32;
    size_t start = LENGTH_OFFSET + element_size(length_type);
    if (bytes->size < start) {
        return cut_short();
    }
    size_t length = (size_t)element_load(length_type, bytes->data + LENGTH_OFFSET);
    if (length > bytes->size - start) {
        return cut_short();
    }
    if (length > MAX_HEADER_SIZE) {
        return fail(TC_ERROR_CORRUPT, "its header has more than %d bytes; write it with numpy.save",
                    MAX_HEADER_SIZE);
    }
    if (memchr(bytes->data + start, '\0', length)) {
        return fail(TC_ERROR_CORRUPT, "its header is damaged; write or copy it again");
    }
    *data_offset = start + length;
    return npy_header_parse(format("%.*s", (int)length, bytes->data + start), header);
}

static void swap_bytes(char *data, size_t size, size_t item_size)
{
    for (char *item = data; item < data + size; item += item_size) {
        for (size_t low = 0, high = item_size - 1; low < high; low++, high--) {
            char byte = item[low];
            item[low] = item[high];
            item[high] = byte;
        }
    }
}

static tc_status decode(struct npy_file *file)
{
    struct npy_header header;
    size_t offset = 0;
    TRY(check_format(&file->bytes));
    TRY(read_header(&file->bytes, &header, &offset));
    size_t size;
    if (!array_lay_out(&header.array, header.order, &size)) {
        return fail(TC_ERROR_CORRUPT, "its shape is impossibly large; write or copy it again");
    }
    if (size != file->bytes.size - offset) {
        return fail(TC_ERROR_CORRUPT,
                    "it has %zu bytes of data, but its shape needs %zu; write or copy it again",
                    file->bytes.size - offset, size);
    }
    file->array = header.array;
    file->array.data = file->bytes.data + offset;
    if (header.is_big_endian) {
        swap_bytes(file->array.data, size, element_size(file->array.dtype));
    }
    return TC_OK;
}

tc_status npy_read(const char *path, struct npy_file *file)
{
    TRY(os_read_file(path, SIZE_MAX, &file->bytes));
    tc_status status = decode(file);
    if (status != TC_OK) {
        npy_free(file);
        return fail_within(status, "%s", path);
    }
    return TC_OK;
}

/* Ends in a newline, after enough spaces to align what follows. */
static const char *padded_header(const struct array *array, size_t start)
{
    struct text text = {0};
    npy_header_print(array, &text);
    size_t excess = (start + text.length + 1) % DATA_ALIGNMENT;
    text_add(&text, "%*s\n", (int)(DATA_ALIGNMENT - excess), "");
    return finish(&text);
}

tc_status npy_encode(const struct array *array, struct npy_file *file)
{
    struct array source = *array;
    if (!npy_has_dtype(source.dtype) && !element_is_real(source.dtype)) {
        source.dtype.code = DTYPE_UINT;
    }
    file->array = source;
    file->array.dtype = npy_has_dtype(source.dtype) ? source.dtype : TC_F32;

    size_t start = LENGTH_OFFSET + element_size(TC_U16);
    const char *header = padded_header(&file->array, start);
    size_t offset = start + strlen(header);
    size_t size;
    bool fits = array_lay_out(&file->array, ROW_MAJOR, &size) && size < SIZE_MAX - offset;
    char *data = fits ? malloc(offset + size) : NULL;
    if (!data) {
        return fail_no_memory();
    }
    memcpy(data, magic, MAGIC_SIZE);
    data[MAGIC_SIZE] = 1;
    data[MAGIC_SIZE + 1] = 0;
    element_store_bits(TC_U16, data + LENGTH_OFFSET, offset - start);
    memcpy(data + start, header, offset - start);

    file->bytes = (struct bytes){data, offset + size};
    file->array.data = data + offset;
    array_copy(&file->array, &source);
    return TC_OK;
}

void npy_free(struct npy_file *file)
{
    free(file->bytes.data);
    *file = (struct npy_file){0};
}
