/* Filling and opening caches through the public API. Only try_publish may fail. */
#ifndef TEST_SUPPORT_CACHES_H
#define TEST_SUPPORT_CACHES_H

#include <tilecache.h>
#include <tilecache/write.h>

/* Commits one file as one revision. `file.size` is filled in, and `id` may be NULL. */
tc_status try_publish(const char *cache, const char *name, tc_write_mode mode, tc_kernel_file file,
                      char id[TC_ID_SIZE]);

/* These return the entry's id. `publish` appends. */
const char *publish_file(const char *cache, const char *name, tc_write_mode mode,
                         tc_kernel_file file);
const char *publish(const char *cache, const char *name, const char *library,
                    const char *signature);

/* Copies an entry of another cache as one revision. `refinement` may be NULL. */
void publish_entry(const char *cache, const char *name, tc_write_mode mode, const tc_entry *entry,
                   const tc_refinement *refinement);

/* Deletes all that the current revisions do not need, and returns the bytes freed. */
uint64_t collect_old_revisions(const char *cache);

tc_cache *open_cache(const char *path);
tc_cache *open_cache_with(const char *path, uint32_t flags, const char *target);

/* The entries of `name`, or of the cache if it is NULL, with NULL after the last. */
const tc_entry **list_entries(tc_cache *cache, const char *name);
size_t count_entries(tc_cache *cache, const char *name);
const tc_entry *only_entry(tc_cache *cache, const char *name);

/* Where a cache keeps the binary of the only entry of `name`. */
const char *stored_binary(const char *cache, const char *name);

#endif
