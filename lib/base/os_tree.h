/* The part of the OS seam that deals with whole directories. No symbolic link is followed. */
#ifndef TC_BASE_OS_TREE_H
#define TC_BASE_OS_TREE_H

#include <stdint.h>

#include "base/os.h"

/* Held shared by each tune, in the directory of its builds. */
#define WORK_LOCK "lock"

struct tree_usage {
    uint64_t bytes; /* the sizes of its regular files */
    int64_t newest; /* when one that is not empty was last written */
};

/* What is missing or vanishes meanwhile is no error. Nor, for the first, is what we may not read.
 */
tc_status os_measure_tree(const char *path, struct tree_usage *usage);
tc_status os_remove_tree(const char *path);

enum lock_kind {
    LOCK_TO_USE,    /* shared; waits */
    LOCK_TO_REMOVE, /* exclusive; does not wait */
    LOCK_TO_ASK     /* the same, but does not create the file */
};

/* Locks the file until `fd` is closed. It is -1 if the lock is held by another. */
tc_status os_lock(const char *path, enum lock_kind kind, int *fd);

#endif
