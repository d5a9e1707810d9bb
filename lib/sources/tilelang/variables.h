/* The variables that a kernel's dimensions and strides mention, in the order of their discovery. */
#ifndef TC_SOURCES_TILELANG_VARIABLES_H
#define TC_SOURCES_TILELANG_VARIABLES_H

#include "base/arena.h"

struct variable {
    const char *name;
    const char *dtype;
};

/* It starts zeroed. */
struct variables {
    struct variable *items;
    size_t count;
};

bool variables_has(const struct variables *variables, const char *name);

/* Gives a variable a copy of this dtype, adding it if it is new. The name is not copied. */
tc_status variables_set(struct variables *variables, const char *name, const char *dtype,
                        struct arena *arena);

#endif
