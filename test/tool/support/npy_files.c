#include "tool/support/npy_files.h"

#include <string.h>

#include "support/test.h"

/* What is left of 128 bytes after the magic, the version, the length and the final newline. */
enum { PADDED_HEADER_LENGTH = 117 };

const char *npy_file_with_header(int version, const char *header, const void *data, size_t size)
{
    size_t length = strlen(header);
    size_t start = version == 1 ? 10 : 12;
    char *bytes = scratch_memory(start + length + size + 1);
    stpcpy(bytes, "\x93NUMPY");
    bytes[6] = (char)version;
    for (size_t i = 8; i < start; i++) {
        bytes[i] = (char)(length >> (8 * (i - 8)));
    }
    memcpy(stpcpy(bytes + start, header), data, size);

    const char *path = scratch_path("array.npy");
    write_file(path, bytes, start + length + size);
    return path;
}

const char *npy_file(const char *descr, const char *shape, const void *data, size_t size)
{
    const char *header =
        format("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape);
    return npy_file_with_header(1, format("%-*s\n", PADDED_HEADER_LENGTH, header), data, size);
}

void assert_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size)
{
    size_t actual_size;
    size_t expected_size;
    const char *actual = read_file(path, &actual_size);
    const char *expected = read_file(npy_file(descr, shape, data, size), &expected_size);
    assert_contains(actual + 10, descr, shape);
    assert_int_equal(actual_size, expected_size);
    assert_memory_equal(actual, expected, expected_size);
}
