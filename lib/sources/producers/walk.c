#include "sources/producers/walk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { MAX_DEPTH = 16, MAX_KEY_LENGTH = 64, IDENTITY_SIZE = 48 };

struct walker {
    const struct walk *walk;
    json_t *depths;         /* the least at which each directory was entered, by device and inode */
    bool has_met_one_twice; /* from then on, it is worth asking before listing a directory */
    size_t entry_count;     /* so far, wanted or not */
};

/* Directories that hold nothing but entries, each named by its key. */
static const char *const subdirectories[] = {"kernels", "autotuner"};

/* Directories in which producers keep other things. */
static const char *const clutter[] = {"tmp", "cuda-binaries", "frontend", "lost+found"};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_entry_directory(const char *name)
{
    return is_among(name, subdirectories, sizeof subdirectories / sizeof subdirectories[0]);
}

static bool is_clutter(const char *name)
{
    return starts_with(name, "tmp.") || is_among(name, clutter, sizeof clutter / sizeof clutter[0]);
}

static void log_skip(const struct walk *walk, const struct folder *folder, const char *reason)
{
    log_message(walk->logger, TC_LOG_INFO, "skipped %s: %s", folder->path, reason);
}

/* Only the root must be listed. `is_open` is false for a file, and for what cannot be read. */
static tc_status open_folder(const char *path, int depth, const struct walk *walk,
                             struct folder *folder, bool *is_open)
{
    folder->path = path;
    folder->key = strrchr(path, '/') + 1;
    tc_status status = os_list(path, folder->arena, &folder->files);
    *is_open = status == TC_OK;
    if (status != TC_ERROR_IO || depth == 0) {
        return status;
    }
    if (!os_was_missing()) {
        return walk->stumble(folder, walk->context);
    }
    if (errno == ENOENT && looks_like_key(folder->key)) {
        log_skip(walk, folder, "it has been deleted");
    }
    return TC_OK;
}

/* False if it cannot be told. */
static bool identify(const char *path, char identity[IDENTITY_SIZE])
{
    struct stat info;
    if (os_stat(path, &info) != TC_OK) {
        return false;
    }
    snprintf(identity, IDENTITY_SIZE, "%llx:%llx", (unsigned long long)info.st_dev,
             (unsigned long long)info.st_ino);
    return true;
}

static bool was_entered(const struct walker *walker, const char *identity, int depth)
{
    const json_t *earlier = json_object_get(walker->depths, identity);
    return earlier && depth >= json_integer_value(earlier);
}

/* Symbolic links are followed, and may lead to one directory in endless ways. */
static tc_status note_visit(struct walker *walker, const char *path, int depth, bool *is_new)
{
    char identity[IDENTITY_SIZE];
    *is_new = true;
    if (!identify(path, identity)) {
        return TC_OK;
    }
    *is_new = !was_entered(walker, identity, depth);
    walker->has_met_one_twice |= !*is_new;
    if (*is_new && json_object_set_new(walker->depths, identity, json_integer(depth)) != 0) {
        return fail_no_memory();
    }
    return TC_OK;
}

static bool is_wanted(const struct walk *walk, const char *key)
{
    return !walk->key_prefix || starts_with(key, walk->key_prefix);
}

/*
 * A directory that is named like a key may hold a whole cache, as vLLM's do. Those beside an entry
 * are taken for entries, so that a search for one key need not open them all.
 */
static tc_status may_hold_cache(const char *path, bool *is_beside_entry, bool *may_hold)
{
    *may_hold = false;
    if (*is_beside_entry) {
        return TC_OK;
    }
    struct arena arena = {0};
    struct folder folder = {path, strrchr(path, '/') + 1, .arena = &arena};
    tc_status status = os_list(path, &arena, &folder.files);
    bool is_transient = error_is_transient(status);
    *is_beside_entry = status == TC_OK && producer_of(&folder);
    *may_hold = status == TC_OK && !*is_beside_entry;
    arena_free(&arena);
    return is_transient ? status : TC_OK;
}

static tc_status scan(struct walker *walker, const char *path, int depth);

static tc_status scan_children(struct walker *walker, const struct folder *folder, int depth)
{
    bool is_new = false;
    TRY(note_visit(walker, folder->path, depth, &is_new));
    if (is_new && depth == MAX_DEPTH && folder->files.count > 0) {
        log_message(walker->walk->logger, TC_LOG_INFO,
                    "skipped what is in %s: entries are sought at most %d directories down",
                    folder->path, MAX_DEPTH);
        return TC_OK;
    }
    size_t earlier_count = walker->entry_count;
    bool holds_entries = is_entry_directory(folder->key);
    for (size_t i = 0; is_new && i < folder->files.count; i++) {
        const char *name = folder->files.names[i];
        const char *child = arena_format(folder->arena, "%s/%s", folder->path, name);
        bool is_worth_entering = !is_clutter(name);
        TRY(child ? TC_OK : fail_no_memory());
        if (looks_like_key(name) && !is_wanted(walker->walk, name)) {
            TRY(may_hold_cache(child, &holds_entries, &is_worth_entering));
        }
        TRY(is_worth_entering ? scan(walker, child, depth + 1) : TC_OK);
    }
    if (looks_like_key(folder->key) && is_wanted(walker->walk, folder->key) && depth > 0 &&
        walker->entry_count == earlier_count) {
        log_skip(walker->walk, folder, "it holds no entry of a known producer");
    }
    return TC_OK;
}

static tc_status scan(struct walker *walker, const char *path, int depth)
{
    char identity[IDENTITY_SIZE];
    if (walker->has_met_one_twice && identify(path, identity) &&
        was_entered(walker, identity, depth)) {
        return TC_OK;
    }
    const struct walk *walk = walker->walk;
    struct arena arena = {0};
    struct folder folder = {.arena = &arena};
    bool is_open;
    tc_status status = open_folder(path, depth, walk, &folder, &is_open);
    const struct producer *producer = is_open ? producer_of(&folder) : NULL;
    walker->entry_count += producer != NULL;
    if (is_open && !producer) {
        status = scan_children(walker, &folder, depth);
    } else if (producer && is_wanted(walk, folder.key)) {
        status = walk->visit(producer, &folder, walk->context);
    }
    arena_free(&arena);
    return status;
}

/* Its buffer must stay out of the frames that recur. */
__attribute__((noinline)) static tc_status probe_in(struct walker *walker, const char *directory,
                                                    const char *subdirectory, bool *found)
{
    char path[PATH_MAX];
    struct stat info;
    const char *key = walker->walk->key_prefix;
    tc_status status =
        os_path(path, "%s/%s%s%s", directory, subdirectory, subdirectory[0] ? "/" : "", key);
    if (status == TC_OK) {
        status = os_stat(path, &info);
    }
    *found = status == TC_OK;
    if (error_is_transient(status)) {
        return status;
    }
    return *found ? scan(walker, path, MAX_DEPTH) : TC_OK;
}

static tc_status probe(struct walker *walker, const char *path, int depth, bool *found);

/* Namespaces are named after releases and machines, so only a listing shows which there are. */
static tc_status probe_children(struct walker *walker, const char *path, int depth, bool *found)
{
    struct arena arena = {0};
    struct folder folder = {.arena = &arena};
    bool is_open;
    tc_status status = open_folder(path, depth, walker->walk, &folder, &is_open);
    bool holds_entries = false;
    for (size_t i = 0; status == TC_OK && is_open && i < folder.files.count; i++) {
        const char *name = folder.files.names[i];
        const char *child = arena_format(&arena, "%s/%s", path, name);
        bool is_worth_entering = !is_entry_directory(name) && !is_clutter(name);
        status = child ? TC_OK : fail_no_memory();
        if (status == TC_OK && looks_like_key(name)) {
            status = may_hold_cache(child, &holds_entries, &is_worth_entering);
        }
        if (status == TC_OK && is_worth_entering) {
            bool is_there = false; /* BitBLAS gives an operator the same key for every GPU */
            status = probe(walker, child, depth + 1, &is_there);
            *found |= is_there;
        }
    }
    arena_free(&arena);
    return status;
}

/* Looks for the key in the places that it could have, listing only the way there. */
static tc_status probe(struct walker *walker, const char *path, int depth, bool *found)
{
    bool is_new = false;
    tc_status status = depth < MAX_DEPTH ? note_visit(walker, path, depth, &is_new) : TC_OK;
    if (status != TC_OK || !is_new) {
        return status;
    }
    status = probe_in(walker, path, "", found);
    for (size_t i = 0;
         status == TC_OK && !*found && i < sizeof subdirectories / sizeof subdirectories[0]; i++) {
        status = probe_in(walker, path, subdirectories[i], found);
    }
    return status == TC_OK && !*found ? probe_children(walker, path, depth, found) : status;
}

static tc_status search(struct walker *walker, const char *root)
{
    const char *key = walker->walk->key_prefix;
    bool root_may_be_it = is_wanted(walker->walk, strrchr(root, '/') + 1);
    if (!root_may_be_it && looks_like_key(key)) {
        bool found = false;
        tc_status status = probe(walker, root, 0, &found);
        if (status != TC_OK || found || strlen(key) >= MAX_KEY_LENGTH) {
            return status;
        }
        json_object_clear(walker->depths);
    }
    return scan(walker, root, 0);
}

tc_status walk_tree(const char *root, const struct walk *walk)
{
    struct walker walker = {walk, .depths = json_object()};
    tc_status status = walker.depths ? search(&walker, root) : fail_no_memory();
    json_decref(walker.depths);
    return status;
}
