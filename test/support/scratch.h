/* Memory and directories that last until the test program exits, so no test has to clean up. */
#ifndef TEST_SUPPORT_SCRATCH_H
#define TEST_SUPPORT_SCRATCH_H

#include <stddef.h>

/* Zeroed, and aligned to 256 bytes. */
__attribute__((returns_nonnull)) void *scratch_memory(size_t size);

__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *pattern, ...);

/*
 * A new, empty directory under $TMPDIR. The first call sets the umask to 022, so that what tests
 * write is trusted. With TEST_KEEP set in the environment, the directories are left for inspection.
 */
const char *scratch_directory(void);

/* A path that ends in `name`, in a directory of its own. Nothing is there yet. */
const char *scratch_path(const char *name);

/* The absolute path of something that make built, such as "tilecache". */
const char *build_path(const char *relative);

#endif
