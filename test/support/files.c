#include "support/files.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/assertions.h"
#include "support/process.h"
#include "support/scratch.h"

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

size_t file_size(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0) {
        fail_test("cannot examine %s: %s", path, strerror(errno));
    }
    return (size_t)info.st_size;
}

char *read_file(const char *path, size_t *size)
{
    size_t length = file_size(path);
    char *data = scratch_memory(length + 1);
    FILE *file = fopen(path, "rbe");
    if (!file || fread(data, 1, length, file) != length || fclose(file) != 0) {
        fail_test("cannot read %s: %s", path, strerror(errno));
    }
    if (size) {
        *size = length;
    }
    return data;
}

static void make_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash && slash != path) {
        make_directories(format("%.*s", (int)(slash - path), path));
    }
}

void make_directories(const char *path)
{
    if (file_exists(path)) {
        return;
    }
    make_parent(path);
    if (mkdir(path, 0755) != 0) {
        fail_test("cannot create %s: %s", path, strerror(errno));
    }
}

void write_file(const char *path, const void *data, size_t size)
{
    make_parent(path);
    unlink(path);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) {
        fail_test("cannot write %s: %s", path, strerror(errno));
    }
}

void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

void copy_file(const char *from, const char *to)
{
    size_t size;
    const char *data = read_file(from, &size);
    write_file(to, data, size);
}

void truncate_file(const char *path, size_t size)
{
    assert_true(size < file_size(path));
    write_file(path, read_file(path, NULL), size);
}

void flip_byte(const char *path, size_t offset)
{
    size_t size;
    unsigned char *data = (unsigned char *)read_file(path, &size);
    assert_true(offset < size);
    data[offset] ^= 1U;
    write_file(path, data, size);
}

void replace_in_file(const char *path, const char *old_text, const char *new_text)
{
    const char *text = read_file(path, NULL);
    const char *found = strstr(text, old_text);
    if (!found) {
        fail_test("expected \"%s\" in %s:\n%s", old_text, path, text);
    }
    const char *rest = found + strlen(old_text);
    write_text(path, format("%.*s%s%s", (int)(found - text), text, new_text, rest));
}

void copy_tree(const char *from, const char *to)
{
    make_parent(to);
    shell_output(format("cp -R '%s' '%s'", from, to));
}

void remove_tree(const char *path)
{
    shell_output(format("chmod -R u+rwX '%s' && rm -r '%s'", path, path));
}

const char **find_files(const char *pattern)
{
    glob_t found = {0};
    int result = glob(pattern, 0, NULL, &found);
    assert_true(result == 0 || result == GLOB_NOMATCH);
    const char **paths = scratch_memory((found.gl_pathc + 1) * sizeof *paths);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        paths[i] = format("%s", found.gl_pathv[i]);
    }
    globfree(&found);
    return paths;
}

const char *find_file(const char *pattern)
{
    const char **paths = find_files(pattern);
    if (!paths[0] || paths[1]) {
        fail_test("expected exactly one match for %s", pattern);
    }
    return paths[0];
}

const char *snapshot_tree(const char *path)
{
    return shell_output(format("find '%s' -printf '%%P %%i %%s %%T@\\n' | sort", path));
}
