#include "robustness/fuzz/support/disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os_tree.h"
#include "robustness/fuzz/support/input.h"
#include "support/assertions.h"

static char root[PATH_MAX];

static void remove_root(void)
{
    os_remove_tree(root);
}

const char *disk_root(void)
{
    if (root[0] == '\0') {
        char pattern[PATH_MAX];
        const char *parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : P_tmpdir;
        snprintf(pattern, sizeof pattern, "%s/tilecache-fuzz-XXXXXX", parent);
        umask(022);
        assert_non_null(mkdtemp(pattern));
        assert_ok(os_resolve(pattern, root));
        atexit(remove_root);
    }
    return root;
}

const char *path_in(const char *directory, const char *name)
{
    return arena_format(&input_arena, "%s/%s", directory, name);
}

const char *disk_write(const char *directory, const char *name, const struct bytes *bytes)
{
    const char *path = path_in(directory, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || write(fd, bytes->data, bytes->size) != (ssize_t)bytes->size || close(fd) != 0) {
        fail_test("cannot write %s", path);
    }
    return path;
}

void disk_clear(void)
{
    assert_ok(os_remove_tree(disk_root()));
    assert_int_equal(mkdir(root, 0700), 0);
}
