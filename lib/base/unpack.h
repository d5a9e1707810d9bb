/*
 * Undoes the compression of a fat binary's image. The system's library for that is opened on need,
 * so that programs which only load kernels do not depend on it.
 */
#ifndef TC_BASE_UNPACK_H
#define TC_BASE_UNPACK_H

#include "base/os.h"

enum compression { COMPRESSION_NONE, COMPRESSION_LZ4, COMPRESSION_ZSTD, COMPRESSION_UNKNOWN };

/* Fills all of `plain`, or fails. Each size must fit an int. */
tc_status unpack(enum compression compression, const struct bytes *packed,
                 const struct bytes *plain);

#endif
