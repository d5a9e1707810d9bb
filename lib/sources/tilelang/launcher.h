/*
 * The launches in the kernel.py of the nvrtc backend. It is a run of assignments and calls of the
 * driver, and is read as data. Every text here is still Python.
 */
#ifndef TC_SOURCES_TILELANG_LAUNCHER_H
#define TC_SOURCES_TILELANG_LAUNCHER_H

#include "abi/description/description.h"

struct python_list {
    const char **items;
    size_t count;
};

struct python_launch {
    const char *kernel;
    const char *extents[EXTENT_COUNT]; /* it has no cluster */
    struct python_list values;
    struct python_list types; /* as many */
    bool is_programmatic;
};

struct launcher {
    struct python_list params; /* of call(), less the kernels and the stream */
    struct python_launch *launches;
    size_t launch_count;
    json_t *map_fields; /* the value of each variable such as A_desc_boxDim */
};

/*
 * A statement that we do not know is TC_ERROR_UNSUPPORTED. Release `map_fields` whatever the
 * result.
 */
tc_status launcher_read(const char *source, struct arena *arena, struct launcher *launcher);

/* The items of "(a, f(b, c), )", "[a, b]" or "a, b". If memory runs out, it marks the arena. */
struct python_list python_split(const char *text, struct arena *arena);

#endif
