#include "sources/producers/walk.h"

#include <string.h>

#include "base/text.h"

enum { MAX_DEPTH = 6, MIN_KEY_LENGTH = 32 };

/* Directories that hold nothing but entries, each named by its key. */
static const char *const shelves[] = {"kernels", "autotuner"};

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

static bool is_shelf(const char *name)
{
    return is_among(name, shelves, sizeof shelves / sizeof shelves[0]);
}

static bool is_clutter(const char *name)
{
    return starts_with(name, "tmp.") || is_among(name, clutter, sizeof clutter / sizeof clutter[0]);
}

static bool looks_like_key(const char *name)
{
    size_t length = 0;
    while (is_word_character(name[length]) && name[length] != '_') {
        length++;
    }
    return name[length] == '\0' && length >= MIN_KEY_LENGTH;
}

/* A directory that cannot be listed is left empty, unless it is the root. */
static tc_status open_folder(const char *path, int depth, const struct walk *walk,
                             struct folder *folder)
{
    folder->path = path;
    folder->key = strrchr(path, '/') + 1;
    tc_status status = os_list(path, folder->arena, &folder->files);
    if (status != TC_ERROR_IO || depth == 0) {
        return status;
    }
    if (!os_was_missing()) {
        log_message(walk->logger, TC_LOG_WARNING, "skipped: %s", tc_last_error());
    }
    folder->files = (struct directory){0};
    return TC_OK;
}

static tc_status visit_if_wanted(const struct producer *producer, const struct folder *folder,
                                 const struct walk *walk)
{
    if (walk->key_prefix && !starts_with(folder->key, walk->key_prefix)) {
        return TC_OK;
    }
    return walk->visit(producer, folder, walk->context);
}

static bool is_worth_entering(const char *name, const struct walk *walk)
{
    if (walk->key_prefix && looks_like_key(name)) {
        return starts_with(name, walk->key_prefix);
    }
    return !is_clutter(name);
}

static tc_status scan(const char *path, int depth, const struct walk *walk);

static tc_status scan_children(const struct folder *folder, int depth, const struct walk *walk)
{
    if (looks_like_key(folder->key) && depth > 0 && folder->files.count > 0) {
        log_message(walk->logger, TC_LOG_INFO, "skipped %s: it is no entry of a known producer",
                    folder->path);
    }
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && depth < MAX_DEPTH && i < folder->files.count; i++) {
        const char *name = folder->files.names[i];
        if (is_worth_entering(name, walk)) {
            const char *child = arena_format(folder->arena, "%s/%s", folder->path, name);
            status = child ? scan(child, depth + 1, walk) : fail_no_memory();
        }
    }
    return status;
}

static tc_status scan(const char *path, int depth, const struct walk *walk)
{
    struct arena arena = {0};
    struct folder folder = {.arena = &arena};
    tc_status status = open_folder(path, depth, walk, &folder);
    if (status == TC_OK) {
        const struct producer *producer = producer_of(&folder);
        status = producer ? visit_if_wanted(producer, &folder, walk)
                          : scan_children(&folder, depth, walk);
    }
    arena_free(&arena);
    return status;
}

static tc_status probe_in(const char *directory, const char *shelf, const struct walk *walk,
                          bool *found)
{
    char path[PATH_MAX];
    struct stat info;
    *found = os_path(path, "%s/%s%s%s", directory, shelf, shelf[0] ? "/" : "", walk->key_prefix) ==
                 TC_OK &&
             os_stat(path, &info) == TC_OK;
    return *found ? scan(path, MAX_DEPTH, walk) : TC_OK;
}

/* Looks for the key in the places that it could have, listing only the way there. */
static tc_status probe(const char *path, int depth, const struct walk *walk, bool *found)
{
    tc_status status = probe_in(path, "", walk, found);
    for (size_t i = 0; status == TC_OK && !*found && i < sizeof shelves / sizeof shelves[0]; i++) {
        status = probe_in(path, shelves[i], walk, found);
    }
    if (status != TC_OK || *found || depth == MAX_DEPTH) {
        return status;
    }
    struct arena arena = {0};
    struct folder folder = {.arena = &arena};
    status = open_folder(path, depth, walk, &folder);
    for (size_t i = 0; status == TC_OK && !*found && i < folder.files.count; i++) {
        const char *name = folder.files.names[i];
        if (!looks_like_key(name) && !is_shelf(name) && !is_clutter(name)) {
            const char *child = arena_format(&arena, "%s/%s", path, name);
            status = child ? probe(child, depth + 1, walk, found) : fail_no_memory();
        }
    }
    arena_free(&arena);
    return status;
}

tc_status walk_tree(const char *root, const struct walk *walk)
{
    bool found = false;
    tc_status status = TC_OK;
    if (walk->key_prefix && looks_like_key(walk->key_prefix)) {
        status = probe(root, 0, walk, &found);
    }
    return status == TC_OK && !found ? scan(root, 0, walk) : status;
}
