#include "sources/tilelang/variables.h"

#include "model/signature.h"

/* The count if there is none. */
static size_t index_of(const struct variables *variables, const char *name)
{
    size_t index = 0;
    while (index < variables->count && !same_text(variables->items[index].name, name)) {
        index++;
    }
    return index;
}

bool variables_has(const struct variables *variables, const char *name)
{
    return index_of(variables, name) < variables->count;
}

tc_status variables_set(struct variables *variables, const char *name, const char *dtype,
                        struct arena *arena)
{
    size_t index = index_of(variables, name);
    if (index == MAX_SYMBOLS) {
        return fail(TC_ERROR_UNSUPPORTED, "there are more than %d variables", MAX_SYMBOLS);
    }
    if (index == variables->count) {
        struct variable *items = arena_grow(arena, variables->items, index, sizeof *items);
        if (!items) {
            return fail_no_memory();
        }
        variables->items = items;
        variables->count++;
    }
    variables->items[index] = (struct variable){name, arena_string(arena, dtype)};
    return arena_status(arena);
}
