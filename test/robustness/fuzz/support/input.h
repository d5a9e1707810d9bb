/*
 * An input may hold several texts or files. Each part after the first starts at a line that names
 * it, so that seeds can be read and written by hand:
 *
 *     x: f32[n], y: f32[n]
 *     --- refinement
 *     out y
 */
#ifndef TEST_FUZZ_SUPPORT_INPUT_H
#define TEST_FUZZ_SUPPORT_INPUT_H

#include "base/os.h"

#define PART_MARK "\n--- "

enum { MAX_PARTS = 12, MAX_PART_NAME = 64 };

/* Freed after each input. */
extern struct arena input_arena;

struct part {
    const char *name; /* fit to name a file, or else empty, as the first always is */
    struct bytes bytes;
};

struct parts {
    struct part items[MAX_PARTS];
    size_t count;
};

/* With a terminator, as if read from a file. */
struct bytes copy_bytes(const void *data, size_t size);

struct parts split_parts(const struct bytes *input);

/* NULL if there is none of that name. */
const struct bytes *find_part(const struct parts *parts, const char *name);
const char *part_text(const struct parts *parts, const char *name);

#endif
