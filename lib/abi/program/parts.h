/* A program's file: a table, and then the kernels' binaries. docs/format.md gives the layout. */
#ifndef TC_ABI_PROGRAM_PARTS_H
#define TC_ABI_PROGRAM_PARTS_H

#include "base/arena.h"
#include "base/os.h"

enum { MAX_PARTS = 1024 };

/* A cubin has a `kernel`. A library has a `signature`, and perhaps a `launch`. */
struct part {
    const char *name;
    const char *kernel;
    const char *signature;
    const char *launch;
    const char *data; /* within the file, so it may have any alignment */
    size_t size;
};

struct parts {
    struct part *items;
    size_t count;
    const char *weights; /* a JSON array that says where each captured tensor lies, or NULL */
};

bool is_program(const struct bytes *file);

/* A damaged file is TC_ERROR_CORRUPT. */
tc_status parts_read(const struct bytes *file, struct arena *arena, struct parts *parts);

/* NULL if there is none of that name. */
const struct part *parts_find(const struct parts *parts, const char *name);

/* An aligned copy, to free. */
tc_status part_copy(const struct part *part, struct bytes *copy);

#endif
