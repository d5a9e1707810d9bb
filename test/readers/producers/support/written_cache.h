/* A directory that write_tilelang_cache.sh filled. */
#ifndef TEST_PRODUCERS_SUPPORT_WRITTEN_CACHE_H
#define TEST_PRODUCERS_SUPPORT_WRITTEN_CACHE_H

#include "support/test.h"

struct written_cache {
    const char *name; /* tilelang-RELEASE-BACKEND */
    const char *path; /* what $TILELANG_CACHE_DIR was */
    const char **kernels;
    size_t kernel_count;
};

struct written_cache *read_written_cache(const char *directory);

/* How many of its kernels bear this name. */
size_t count_written(const struct written_cache *written, const char *name);

/* Names the tests after the cache and runs them with it as their state. Returns how many failed. */
int run_tests_on(struct written_cache *written, struct CMUnitTest *tests, size_t count);

/* Copies an entry into the cache at `path`, as the only one of `name`. */
void import_entry(const char *path, const char *name, const tc_entry *entry,
                  const char *refinement);

#endif
