#include "robustness/faults/support/trees.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/test.h"

static int is_child(const struct dirent *item)
{
    return strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0;
}

const char **names_in(const char *path)
{
    struct dirent **items;
    int count = scandir(path, &items, is_child, alphasort);
    assert_true(count >= 0);
    const char **names = scratch_memory((size_t)(count + 1) * sizeof *names);
    for (int i = 0; i < count; i++) {
        names[i] = format("%s", items[i]->d_name);
        free(items[i]);
    }
    free(items);
    return names;
}

/* These use no scratch memory, which would make each later fork slower. */

static DIR *open_directory(int parent, const char *name)
{
    DIR *stream = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY));
    if (!stream) {
        fail_test("cannot list %s", name);
    }
    return stream;
}

static void clear_at(int parent, const char *name)
{
    DIR *stream = open_directory(parent, name);
    for (const struct dirent *item; (item = readdir(stream));) {
        if (is_child(item) && unlinkat(dirfd(stream), item->d_name, 0) != 0) {
            clear_at(dirfd(stream), item->d_name);
            assert_int_equal(unlinkat(dirfd(stream), item->d_name, AT_REMOVEDIR), 0);
        }
    }
    closedir(stream);
}

static void fill_at(int from_parent, const char *from, int to_parent, const char *to)
{
    DIR *stream = open_directory(from_parent, from);
    int copy = openat(to_parent, to, O_RDONLY | O_DIRECTORY);
    for (const struct dirent *item; (item = readdir(stream));) {
        const char *name = item->d_name;
        /* Only a directory cannot be linked. */
        if (is_child(item) && linkat(dirfd(stream), name, copy, name, 0) != 0) {
            assert_int_equal(mkdirat(copy, name, 0755), 0);
            fill_at(dirfd(stream), name, copy, name);
        }
    }
    close(copy);
    closedir(stream);
}

void clear_directory(const char *path)
{
    clear_at(AT_FDCWD, path);
}

void mirror_tree(const char *from, const char *to)
{
    clear_directory(to);
    fill_at(AT_FDCWD, from, AT_FDCWD, to);
}
