/*
 * Arguments written as text, so that a case fits on a line. Items are separated by commas:
 *
 *     3    1.5    none    pointer    workspace 1024    f32[4, 8]
 *
 * Memory is real, zeroed and aligned, but only CALL_MEMORY_SIZE bytes long. After it may come
 *
 *     + 4             add to the address
 *     null            make the address NULL
 *
 * and a tensor, which is on the host unless told otherwise, also, in this order:
 *
 *     strides [1, 4]    byte_offset 16    cuda 0    managed 0    pinned
 */
#ifndef TEST_LIB_CALLS_H
#define TEST_LIB_CALLS_H

#include <tilecache.h>

enum { CALL_MEMORY_SIZE = 2048 };

struct call {
    tc_arg *args; /* scratch memory */
    size_t count;
};

struct call call_of(const char *text);

/* The `data` of a tensor argument, or the address in any other. */
void *memory_of(struct call call, size_t index);

/* The library's calls with such arguments, on the default stream. `entry` may be NULL. */
tc_status launch(tc_kernel *kernel, const char *args);
tc_status lookup(tc_cache *cache, const char *name, const char *args, const tc_entry **entry);
tc_status dispatch(tc_cache *cache, const char *name, const char *args);

/* The id of the entry that a lookup, which must succeed, chooses. */
const char *chosen_id(tc_cache *cache, const char *name, const char *args);

#endif
