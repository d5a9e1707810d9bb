#include "sources/store/collection.h"

#include <inttypes.h>

#include "base/os_tree.h"
#include "sources/store/repair.h"
#include "sources/store/root.h"

/* Removing entries writes revisions, which may take the cache over its budget again. */
enum { MAX_ROUNDS = 3 };

static bool is_over_budget(const struct collection *collection)
{
    return (collection->options.flags & TC_GC_BY_SIZE) &&
           collection->size > collection->options.max_size;
}

bool collection_wants(const struct collection *collection, int64_t time)
{
    return is_over_budget(collection) || ((collection->options.flags & TC_GC_BY_AGE) &&
                                          time <= collection->now - collection->options.max_age);
}

bool collection_is_dry(const struct collection *collection)
{
    return collection->options.flags & TC_GC_DRY_RUN;
}

void collection_deduct(struct collection *collection, uint64_t bytes)
{
    collection->size -= bytes < collection->size ? bytes : collection->size;
}

void collection_report(const struct collection *collection, const tc_gc_item *item)
{
    if (collection->options.visit) {
        collection->options.visit(item, collection->options.context);
    }
}

static tc_status measure(const char *root, const char *part, uint64_t *bytes)
{
    char path[PATH_MAX];
    struct tree_usage usage = {0};
    tc_status status = os_path(path, "%s/%s", root, part);
    if (status == TC_OK) {
        status = os_measure_tree(path, &usage);
    }
    *bytes = usage.bytes;
    return status;
}

/* What other programs keep here, such as snapshots, is not ours to count or even to read. */
static tc_status measure_cache(struct collection *collection)
{
    static const char *const parts[] = {
        MARKER,         "names",           "objects", STAGING_DIRECTORY,
        PINS_DIRECTORY, DAMAGED_DIRECTORY, ".tuning", ".tuning.old"};
    uint64_t total = 0;
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        uint64_t bytes;
        TRY(measure(collection->root, parts[i], &bytes));
        total += bytes;
    }
    collection->size = total;
    return TC_OK;
}

static void explain_part(uint64_t bytes, const char *what)
{
    if (bytes > 0) {
        error_append("; %" PRIu64 " are %s", bytes, what);
    }
}

static tc_status fail_over_budget(const struct collection *collection)
{
    uint64_t history = 0;
    uint64_t damaged = 0;
    TRY(measure(collection->root, "names", &history));
    TRY(measure(collection->root, DAMAGED_DIRECTORY, &damaged));
    error_set("%s %s %" PRIu64 " bytes, over the budget of %" PRIu64, collection->root,
              collection_is_dry(collection) ? "would still hold" : "still holds", collection->size,
              collection->options.max_size);
    explain_part(collection->busy_bytes, "in use by a writer or a tune");
    explain_part(collection->kept_bytes, "of revisions within --keep (keep_age)");
    explain_part(damaged, "in " DAMAGED_DIRECTORY ", which is yours to delete");
    explain_part(history, "the names' histories, which always stay");
    if (!(collection->options.flags & TC_GC_EVICT)) {
        error_append("; current entries go only with --evict (TC_GC_EVICT)");
    }
    return TC_ERROR_NO_MATCH;
}

static tc_status run_round(struct collection *collection)
{
    collection->busy_bytes = 0;
    collection->kept_bytes = 0;
    TRY(collect_leftovers(collection));
    TRY(collect_builds(collection));
    return collect_objects(collection);
}

tc_status collection_run(struct collection *collection, tc_gc_result *result)
{
    TRY(measure_cache(collection));
    result->size_before = collection->size;
    struct kept_error failure = {0};
    for (int round = 0; failure.status == TC_OK && round < MAX_ROUNDS; round++) {
        error_keep_first(&failure, run_round(collection));
        if (collection_is_dry(collection)) {
            break;
        }
        error_keep_first(&failure, measure_cache(collection));
        if (!is_over_budget(collection) || !(collection->options.flags & TC_GC_EVICT)) {
            break;
        }
    }
    result->size_after = collection->size;
    TRY(error_restore(&failure));
    return is_over_budget(collection) ? fail_over_budget(collection) : TC_OK;
}
