/* Short ways to a cache or a kernel made of probes. Caches opened here are closed at exit. */
#ifndef TEST_LIB_SETUP_H
#define TEST_LIB_SETUP_H

#include <tilecache.h>
#include <tilecache/write.h>

/* The tag of the probes that need none of their own. */
enum { ANY_TAG = 999 };

/* Where a cache could be created. */
const char *new_cache(void);

/* Each sees the cache as it now stands. */
tc_cache *view(const char *path);
tc_cache *view_with(const char *path, uint32_t flags, const char *target, const char *gpu_model);

/* These return the id. The first two append. */
const char *add_probe(const char *path, const char *name, int tag, const char *signature);
const char *add_gpu_probe(const char *path, const char *name, int tag, const char *signature,
                          const char *target);
const char *replace_with_probe(const char *path, const char *name, int tag, const char *signature);

/* What TileLang wrote for a CPU kernel of two f32[4], around a probe. Returns its directory. */
const char *add_tilelang_probe(const char *producer, const char *name, int tag);

/* A probe alone in a new cache. GPU ones are for sm_90, and loaded on device 0. */
const tc_entry *host_entry(const char *signature);
const tc_entry *gpu_entry(const char *signature);
tc_kernel *host_kernel(const char *signature);
tc_kernel *gpu_kernel(const char *signature);

tc_kernel *load(const tc_entry *entry, int device);
tc_status try_load(const tc_entry *entry, int device);

/* Commits and frees a change that must succeed, and returns the revision. */
tc_change *begin_change(const char *path, const char *name, tc_write_mode mode);
int64_t commit(tc_change *change);

/* A measurement of a kernel with one dimension. */
struct timing {
    const char *gpu_model;
    const char *target;
    int64_t n;
    int64_t latency_ns;
};

/* Each is one revision. */
void add_timing(const char *path, const char *name, const char *id, struct timing timing);
void make_default(const char *path, const char *name, const char *id);

/* A file in the directory of a name, such as "1.json". It must exist. */
const char *file_of_name(const char *path, const char *name, const char *file);

/* tc_verify, ignoring the details. */
tc_status verify(const char *path);

#endif
