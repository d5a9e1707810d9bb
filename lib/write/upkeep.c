/* Collecting a cache, and repairing it. */
#include <time.h>

#include "base/paths.h"
#include "base/sized.h"
#include "sources/store/collection.h"
#include "sources/store/repair.h"
#include "sources/store/root.h"

enum { KNOWN_FLAGS = TC_GC_BY_SIZE | TC_GC_BY_AGE | TC_GC_EVICT | TC_GC_DRY_RUN };

static tc_status find_cache(const char *path, char root[PATH_MAX])
{
    struct stat info;
    enum root_kind kind = ROOT_OURS;
    TRY(path_for_writing(path, root));
    TRY(os_stat(root, &info));
    TRY(root_examine(root, &kind));
    if (kind == ROOT_FOREIGN) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s is not a cache of ours, and only those can be collected or repaired", root);
    }
    return TC_OK;
}

static tc_status read_options(const tc_gc_options *given, tc_gc_options *options)
{
    if (!given) {
        return fail(TC_ERROR_ARGUMENT, "tc_gc: the options are NULL");
    }
    TRY(sized_copy(options, sizeof *options, given, "tc_gc_options"));
    if ((options->flags & ~(uint32_t)KNOWN_FLAGS)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "tc_gc_options has a flag that this libtilecache does not know; upgrade it");
    }
    if ((options->max_age < 0 || options->keep_age < 0)) {
        return fail(TC_ERROR_ARGUMENT, "tc_gc: an age is negative");
    }
    return TC_OK;
}

tc_status tc_gc(const char *path, const tc_gc_options *options, tc_gc_result *result)
{
    char root[PATH_MAX];
    tc_gc_result sizes = {0};
    struct collection collection = {.root = root, .now = time(NULL)};
    tc_status status = read_options(options, &collection.options);
    if (status == TC_OK) {
        status = find_cache(path, root);
    }
    if (status == TC_OK) {
        status = collection_run(&collection, &sizes);
    }
    if (result) {
        *result = sizes;
    }
    return status;
}

tc_status tc_repair(const char *path, tc_repair_visitor visit, void *context)
{
    char root[PATH_MAX];
    TRY(find_cache(path, root));
    return repair_cache(root, visit, context);
}
