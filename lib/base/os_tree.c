#include "base/os_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>

enum { LOCK_MODE = 0664 };

typedef tc_status (*tree_visitor)(const FTSENT *item, void *context);

/* A directory is visited after what it holds. */
static tc_status walk(const char *path, tree_visitor visit, void *context)
{
    char *const paths[] = {(char *)path, NULL};
    FTS *tree = fts_open(paths, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree) {
        return fail_errno("cannot list %s", path);
    }
    tc_status status = TC_OK;
    for (const FTSENT *item; status == TC_OK && (item = fts_read(tree));) {
        if (item->fts_info == FTS_NS || item->fts_info == FTS_DNR || item->fts_info == FTS_ERR) {
            errno = item->fts_errno;
            status = os_was_missing() ? TC_OK : fail_errno("cannot examine %s", item->fts_path);
        } else if (item->fts_info != FTS_D) {
            status = visit(item, context);
        }
    }
    fts_close(tree);
    return status;
}

static tc_status measure_item(const FTSENT *item, void *context)
{
    struct tree_usage *usage = context;
    const struct stat *info = item->fts_statp;
    if (item->fts_info == FTS_F && info->st_size > 0) {
        usage->bytes += (uint64_t)info->st_size;
        usage->newest = info->st_mtime > usage->newest ? info->st_mtime : usage->newest;
    }
    return TC_OK;
}

tc_status os_measure_tree(const char *path, struct tree_usage *usage)
{
    *usage = (struct tree_usage){0};
    return walk(path, measure_item, usage);
}

static tc_status remove_item(const FTSENT *item, void *context)
{
    (void)context;
    if (item->fts_info != FTS_DP) {
        return os_remove(item->fts_path);
    }
    bool is_gone = remove(item->fts_path) == 0 || os_was_missing();
    return is_gone ? TC_OK : fail_errno("cannot remove %s", item->fts_path);
}

tc_status os_remove_tree(const char *path)
{
    return walk(path, remove_item, NULL);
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
