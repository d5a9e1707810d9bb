/* A cache's marker and a name's revisions, as readers, rollback, gc and repair meet them. */
#include <tilecache/write.h>
#include <unistd.h>

#include "robustness/fuzz/support/store.h"
#include "robustness/fuzz/support/target.h"

static tc_status check_revision(const tc_revision_info *revision, void *context)
{
    int64_t *previous = context;
    assert_true(revision->number < *previous);
    assert_in_range(revision->base, 0, revision->number - 1);
    assert_non_null(revision->action);
    *previous = revision->number;
    return TC_OK;
}

/* What the cache holds, or NULL if it does not verify. */
static const char *read_cache(void)
{
    tc_cache *cache = open_for_hopper(disk_root(), NULL, BAD_FILE);
    if (!cache) {
        return NULL;
    }
    int64_t previous = INT64_MAX;
    accepted(tc_list_revisions(cache, STORE_NAME, check_revision, &previous), BAD_FILE | NO_MATCH);
    bool is_sound = accepted(tc_verify(cache, NULL, NULL), BAD_FILE);
    const char *listing = check_cache(cache, is_sound ? 0 : BAD_FILE);
    tc_close_cache(cache);
    return is_sound ? listing : NULL;
}

static void check_collecting(const char *before)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_SIZE;
    tc_gc_result result;
    accepted(tc_gc(disk_root(), &options, &result), BAD_FILE | NO_MATCH);
    if (before) {
        assert_true(same_text(read_cache(), before));
    }
}

static void check_rolling_back(int64_t to)
{
    int64_t number;
    if (accepted(tc_rollback(disk_root(), STORE_NAME, to, &number),
                 BAD_FILE | BAD_TEXT | NO_MATCH)) {
        read_cache();
    }
}

static void check_repairing(const char *before)
{
    if (accepted(tc_repair(disk_root(), NULL, NULL), BAD_FILE)) {
        const char *after = read_cache();
        assert_non_null(after);
        assert_true(!before || same_text(after, before));
    }
}

bool fuzz_target(const struct bytes *input)
{
    const struct parts parts = split_parts(input);
    store_write_revisions(store_create(), &parts);
    if (find_part(&parts, "marker")) {
        assert_int_equal(unlink(path_in(disk_root(), "tilecache.json")), 0);
        disk_write(disk_root(), "tilecache.json", find_part(&parts, "marker"));
    }
    const char *listing = read_cache();
    if (find_part(&parts, "gc")) {
        check_collecting(listing);
    } else if (find_part(&parts, "rollback")) {
        check_rolling_back(strtoll(part_text(&parts, "rollback"), NULL, 10));
    } else if (find_part(&parts, "repair")) {
        check_repairing(listing);
    }
    return listing != NULL;
}
