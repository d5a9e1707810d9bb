/* Writes and checks .npy files without the tool's own code for them. */
#ifndef TEST_TOOL_SUPPORT_NPY_FILES_H
#define TEST_TOOL_SUPPORT_NPY_FILES_H

#include <stddef.h>

/* These return the path of a new file. `shape` is a Python tuple, such as "(2, 3)". */
const char *npy_file(const char *descr, const char *shape, const void *data, size_t size);
const char *npy_file_with_header(int version, const char *header, const void *data, size_t size);

/* The file is, byte for byte, what numpy.save writes for a small array. */
void assert_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size);

#endif
