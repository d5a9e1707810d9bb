/* The names under which entries are filed, and the directory that each has. */
#ifndef TC_SOURCES_STORE_NAME_H
#define TC_SOURCES_STORE_NAME_H

#include <tilecache/write.h>

#include "base/os.h"

enum { MAX_NAME_LENGTH = TC_MAX_NAME_SIZE };

/* A bad name is TC_ERROR_ARGUMENT. */
tc_status name_check(const char *name);

tc_status name_directory(const char *root, const char *name, char path[PATH_MAX]);

/* The path of each. Whatever else lies among them was left there by another program. */
tc_status name_list_directories(const char *root, struct arena *arena,
                                struct directory *directories);

#endif
