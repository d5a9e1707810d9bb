#include "base/os_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOCK_MODE = 0664 };

/* Not by fts, which crashes if an allocation fails, nor by recursion, which takes much stack. */
struct tree_walk {
    tc_status (*visit_file)(const char *path, const struct stat *info, void *context);
    void *context;
    bool passes_over_closed; /* directories that we may not read */
    struct arena arena;
    const char **directories; /* each after its parent */
    size_t directory_count;
};

static tc_status meet(struct tree_walk *walk, const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0) {
        return os_was_missing() ? TC_OK : fail_errno("cannot examine %s", path);
    }
    if (!S_ISDIR(info.st_mode)) {
        return walk->visit_file(path, &info, walk->context);
    }
    const char *copy = arena_string(&walk->arena, path);
    const char **directories =
        arena_grow(&walk->arena, walk->directories, walk->directory_count, sizeof *directories);
    if (!copy || !directories) {
        return fail_no_memory();
    }
    directories[walk->directory_count++] = copy;
    walk->directories = directories;
    return TC_OK;
}

static tc_status meet_children(struct tree_walk *walk, const char *path)
{
    struct arena arena = {0};
    struct directory children;
    tc_status status = os_list_with_hidden(path, &arena, &children);
    for (size_t i = 0; status == TC_OK && i < children.count; i++) {
        char child[PATH_MAX];
        status = os_path(child, "%s/%s", path, children.names[i]);
        if (status == TC_OK) {
            status = meet(walk, child);
        }
    }
    arena_free(&arena);
    bool is_closed = status == TC_ERROR_IO && errno == EACCES && walk->passes_over_closed;
    return os_is_absence(status) || is_closed ? TC_OK : status;
}

/* Free the walk's arena, whatever the result. */
static tc_status walk_from(struct tree_walk *walk, const char *path)
{
    TRY(meet(walk, path));
    for (size_t i = 0; i < walk->directory_count; i++) {
        TRY(meet_children(walk, walk->directories[i]));
    }
    return TC_OK;
}

static tc_status measure_file(const char *path, const struct stat *info, void *context)
{
    (void)path;
    struct tree_usage *usage = context;
    if (S_ISREG(info->st_mode) && info->st_size > 0) {
        usage->bytes += (uint64_t)info->st_size;
        usage->newest = info->st_mtime > usage->newest ? info->st_mtime : usage->newest;
    }
    return TC_OK;
}

tc_status os_measure_tree(const char *path, struct tree_usage *usage)
{
    *usage = (struct tree_usage){0};
    struct tree_walk walk = {
        .visit_file = measure_file, .context = usage, .passes_over_closed = true};
    tc_status status = walk_from(&walk, path);
    arena_free(&walk.arena);
    return status;
}

static tc_status remove_file(const char *path, const struct stat *info, void *context)
{
    (void)info;
    (void)context;
    return os_remove(path);
}

tc_status os_remove_tree(const char *path)
{
    struct tree_walk walk = {.visit_file = remove_file};
    tc_status status = walk_from(&walk, path);
    for (size_t i = walk.directory_count; status == TC_OK && i-- > 0;) {
        if (rmdir(walk.directories[i]) != 0 && !os_was_missing()) {
            status = fail_errno("cannot remove %s", walk.directories[i]);
        }
    }
    arena_free(&walk.arena);
    return status;
}

tc_status os_lock(const char *path, enum lock_kind kind, int *fd)
{
    /* NFS grants an exclusive lock only on a file that is open for writing. */
    int access = kind == LOCK_TO_USE ? O_RDONLY : O_RDWR;
    int creation = kind == LOCK_TO_ASK ? 0 : O_CREAT;
    *fd = open(path, access | creation | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, LOCK_MODE);
    if (*fd < 0) {
        return fail_errno("cannot open %s", path);
    }
    int result;
    do {
        result = flock(*fd, kind == LOCK_TO_USE ? LOCK_SH : LOCK_EX | LOCK_NB);
    } while (result != 0 && errno == EINTR);
    if (result == 0) {
        return TC_OK;
    }
    os_close(*fd);
    *fd = -1;
    return errno == EWOULDBLOCK ? TC_OK : fail_errno("cannot lock %s", path);
}
