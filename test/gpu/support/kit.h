/* The caches that `make gpu-kit` puts beside the test programs. */
#ifndef TEST_GPU_SUPPORT_KIT_H
#define TEST_GPU_SUPPORT_KIT_H

#include <tilecache.h>
#include <tilecache/write.h>

/* What the newest TileLang wrote, to be read in place. */
tc_cache *open_tilelang_cache(void);

/* Copies one of its kernels into the cache at `path`, as `name`. `refinement` may be NULL. */
void import_as(const char *path, const char *name, tc_write_mode mode, const char *kernel,
               const char *refinement);

/* A new cache of ours that holds just that kernel, under the same name. */
tc_cache *open_imported(const char *kernel, const char *refinement);

#endif
