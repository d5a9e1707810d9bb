/* The caches that `make gpu-kit` puts beside the test programs. */
#ifndef TEST_GPU_SUPPORT_KIT_H
#define TEST_GPU_SUPPORT_KIT_H

#include "support/test.h"

/* Runs the tests once for each of TileLang's backends. Returns an exit status. */
int run_on_each_backend(const struct CMUnitTest *tests, size_t count);

bool backend_is(const char *name);

/* What the newest TileLang wrote for the backend under test, else cython, to be read in place. */
tc_cache *open_tilelang_cache(void);
const char *tilelang_cache_path(void);
const char *zoo_cache_path(void);

/* Copies one of its kernels into the cache at `path`, as `name`. `refinement` may be NULL. */
void import_as(const char *path, const char *name, tc_write_mode mode, const char *kernel,
               const char *refinement);

/* A new cache of ours that holds just that kernel, under the same name. */
tc_cache *open_imported(const char *kernel, const char *refinement);

/* Adds a kernel of kernels/add.cu as a cubin, in blocks of 32. `attributes` may be empty. */
#define ADDER_SIGNATURE "x: f32[n], out y: f32[n], amount: f32"
void publish_adder(const char *path, const char *name, const char *kernel, const char *attributes);

#endif
