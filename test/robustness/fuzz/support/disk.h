/* A directory for the parsers that take only paths. It is in memory, if the machine allows. */
#ifndef TEST_FUZZ_SUPPORT_DISK_H
#define TEST_FUZZ_SUPPORT_DISK_H

#include "base/os.h"

/* It is removed at exit. */
const char *disk_root(void);

/* These paths last as long as the input. */
const char *path_in(const char *directory, const char *name);
const char *disk_write(const char *directory, const char *name, const struct bytes *bytes);

void disk_clear(void);

#endif
