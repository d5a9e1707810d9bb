/* The least that passes for a shared library, made in memory. It has no code. */
#ifndef TEST_FUZZ_SUPPORT_LIBRARY_IMAGE_H
#define TEST_FUZZ_SUPPORT_LIBRARY_IMAGE_H

#include "base/os.h"

/*
 * `symbols` are separated by spaces. Those that start with '?' are imported, and the others all
 * stand for `data`, which ends the file. If that starts as a fat binary does, its section is
 * named so. The image lasts as long as the input.
 */
struct bytes library_image(const char *symbols, const struct bytes *data);

#endif
