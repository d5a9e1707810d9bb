/* Collects what is no part of any name: dead writers' files, and the tuner's. */
#include "base/os_tree.h"
#include "sources/store/collection.h"
#include "sources/store/root.h"

/* A writer that is slower than this may fail, but loses nothing that it has acknowledged. */
enum { STALE_SECONDS = 60 * 60 };

static tc_status remove_tree(struct collection *collection, const char *kind, const char *path,
                             const struct tree_usage *usage)
{
    TRY(collection_is_dry(collection) ? TC_OK : os_remove_tree(path));
    if (usage->bytes > 0) {
        collection_deduct(collection, usage->bytes);
        collection_report(collection,
                          &(tc_gc_item){.kind = kind, .size = usage->bytes, .time = usage->newest});
    }
    return TC_OK;
}

static tc_status collect_if_stale(struct collection *collection, const char *path)
{
    struct stat info;
    tc_status status = os_stat(path, &info);
    if (status != TC_OK || S_ISDIR(info.st_mode)) {
        return os_is_absence(status) ? TC_OK : status;
    }
    const struct tree_usage usage = {(uint64_t)info.st_size, info.st_mtime};
    if (usage.newest > collection->now - STALE_SECONDS) {
        collection->busy_bytes += usage.bytes;
        return TC_OK;
    }
    return remove_tree(collection, "leftover", path, &usage);
}

/* Where a link leads, an old file could be anybody's. */
static bool is_own_directory(const char *root, const char *name)
{
    char path[PATH_MAX];
    struct stat info;
    bool is_link = false;
    return os_path(path, "%s/%s", root, name) == TC_OK &&
           os_stat_noting_link(path, &info, &is_link) == TC_OK && !is_link;
}

static tc_status collect_stale(struct collection *collection, const char *directory)
{
    if (!is_own_directory(collection->root, directory)) {
        return TC_OK;
    }
    struct arena arena = {0};
    struct directory files;
    tc_status status = os_list_paths(collection->root, directory, &arena, &files);
    for (size_t i = 0; status == TC_OK && i < files.count; i++) {
        status = collect_if_stale(collection, files.names[i]);
    }
    arena_free(&arena);
    return status;
}

static tc_status find_old_builds(const struct collection *collection, char path[PATH_MAX])
{
    return os_path(path, "%s/.tuning.old", collection->root);
}

tc_status collect_leftovers(struct collection *collection)
{
    char path[PATH_MAX];
    struct tree_usage usage;
    TRY(collect_stale(collection, STAGING_DIRECTORY));
    TRY(collect_stale(collection, PINS_DIRECTORY));
    TRY(find_old_builds(collection, path));
    TRY(os_measure_tree(path, &usage));
    return remove_tree(collection, "leftover", path, &usage);
}

/* Renamed first, so that no tune ever finds half of a build. */
static tc_status remove_builds(struct collection *collection, const char *path,
                               const struct tree_usage *usage)
{
    char old[PATH_MAX];
    TRY(find_old_builds(collection, old));
    if (!collection_is_dry(collection)) {
        TRY(os_rename(path, old));
    }
    return remove_tree(collection, "builds", old, usage);
}

tc_status collect_builds(struct collection *collection)
{
    char path[PATH_MAX];
    char lock[PATH_MAX];
    struct tree_usage usage = {0};
    tc_status status = os_path(lock, "%s/.tuning/" WORK_LOCK, collection->root);
    if (status == TC_OK) {
        os_parent(lock, path);
        status = os_measure_tree(path, &usage);
    }
    if (status != TC_OK || usage.bytes == 0 || !collection_wants(collection, usage.newest)) {
        return status;
    }
    int fd;
    status = os_lock(lock, collection_is_dry(collection) ? LOCK_TO_ASK : LOCK_TO_REMOVE, &fd);
    if (fd >= 0 || os_is_absence(status)) {
        status = remove_builds(collection, path, &usage);
        os_close(fd);
        return os_is_absence(status) ? TC_OK : status;
    }
    /* Where there are no locks, or this one is not ours to take, a tune may be running too. */
    collection->busy_bytes += usage.bytes;
    return TC_OK;
}
