/* A collector renames a file aside before it decides to delete it. Until then it can be used. */
#ifndef TC_BASE_ASIDE_H
#define TC_BASE_ASIDE_H

#include "base/os.h"

/* Stands between the file's own name and a suffix that is never used twice. */
#define ASIDE_MARK ".aside-"

tc_status aside_move(const char *path, char moved[PATH_MAX]);

/* Calls `use` with the path or, while that fails for want of the file, with where it has gone. */
tc_status aside_follow(const char *path, tc_status (*use)(const char *path, void *context),
                       void *context);

#endif
