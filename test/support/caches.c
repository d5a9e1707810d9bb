#include "support/caches.h"

#include <tilecache/inspect.h>

#include "support/assertions.h"
#include "support/scratch.h"

struct listing {
    const tc_entry **entries; /* NULL while counting */
    size_t count;
};

tc_status try_publish(const char *cache, const char *name, tc_write_mode mode, tc_kernel_file file,
                      char id[TC_ID_SIZE])
{
    tc_change *change = NULL;
    file.size = sizeof file;
    tc_status status = tc_begin_change(cache, name, mode, &change);
    if (status == TC_OK) {
        status = tc_change_add_file(change, &file, id);
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, NULL);
    }
    tc_free_change(change);
    return status;
}

const char *publish_file(const char *cache, const char *name, tc_write_mode mode,
                         tc_kernel_file file)
{
    char *id = scratch_memory(TC_ID_SIZE);
    assert_ok(try_publish(cache, name, mode, file, id));
    return id;
}

const char *publish(const char *cache, const char *name, const char *library, const char *signature)
{
    tc_kernel_file file = {.path = library, .signature = signature};
    return publish_file(cache, name, TC_WRITE_APPEND, file);
}

void publish_entry(const char *cache, const char *name, tc_write_mode mode, const tc_entry *entry,
                   const tc_refinement *refinement)
{
    tc_change *change = NULL;
    assert_ok(tc_begin_change(cache, name, mode, &change));
    assert_ok(tc_change_add_entry(change, entry, refinement, NULL));
    assert_ok(tc_commit_change(change, NULL));
    tc_free_change(change);
}

uint64_t collect_old_revisions(const char *cache)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_SIZE;
    tc_gc_result result;
    /* No cache with an entry gets down to a size of 0. */
    assert_status(tc_gc(cache, &options, &result), TC_ERROR_NO_MATCH);
    return result.size_before > result.size_after ? result.size_before - result.size_after : 0;
}

tc_cache *open_cache(const char *path)
{
    tc_cache *cache = NULL;
    assert_ok(tc_open_cache(path, NULL, &cache));
    return cache;
}

tc_cache *open_cache_with(const char *path, uint32_t flags, const char *target)
{
    tc_options options = TC_OPTIONS_INIT;
    options.flags = flags;
    options.target = target;
    tc_cache *cache = NULL;
    assert_ok(tc_open_cache(path, &options, &cache));
    return cache;
}

static tc_status collect(const tc_entry *entry, void *context)
{
    struct listing *listing = context;
    if (listing->entries) {
        listing->entries[listing->count] = entry;
    }
    listing->count++;
    return TC_OK;
}

size_t count_entries(tc_cache *cache, const char *name)
{
    struct listing listing = {0};
    tc_status status = tc_list(cache, name, collect, &listing);
    if (status != TC_ERROR_NO_MATCH) {
        assert_ok(status);
    }
    return listing.count;
}

const tc_entry **list_entries(tc_cache *cache, const char *name)
{
    size_t count = count_entries(cache, name);
    struct listing listing = {scratch_memory((count + 1) * sizeof(const tc_entry *)), 0};
    if (count > 0) {
        assert_ok(tc_list(cache, name, collect, &listing));
    }
    return listing.entries;
}

const tc_entry *only_entry(tc_cache *cache, const char *name)
{
    assert_int_equal(count_entries(cache, name), 1);
    return list_entries(cache, name)[0];
}

const char *stored_binary(const char *cache, const char *name)
{
    tc_cache *opened = open_cache(cache);
    const char *path = format("%s", tc_entry_describe(only_entry(opened, name))->binary_path);
    tc_close_cache(opened);
    return path;
}
