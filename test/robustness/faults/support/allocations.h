/*
 * Stands in for malloc and its kin in the whole process, so that it sees the allocations of jansson
 * and of the C library as well as ours. The fake driver's are left alone.
 */
#ifndef TEST_FAULTS_SUPPORT_ALLOCATIONS_H
#define TEST_FAULTS_SUPPORT_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>

enum watch {
    UNWATCHED,
    WATCHED, /* an allocation may be failed, and counts until it is freed */
    FOREIGN  /* it may be failed, but is the C library's to keep */
};

/* `fails` is asked before each allocation that is not UNWATCHED. */
void intercept_allocations(bool (*fails)(void));

/* Both are of the calling thread, which starts UNWATCHED. */
void set_watch(enum watch watch);
enum watch current_watch(void);

/* How many WATCHED allocations have not been freed. */
size_t live_allocations(void);

#endif
