/* Wraps the calls that examine, list and change directories. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "robustness/faults/support/system_calls.h"

__typeof__(stat) __real_stat, __wrap_stat;
__typeof__(lstat) __real_lstat, __wrap_lstat;
__typeof__(readlink) __real_readlink, __wrap_readlink;
__typeof__(realpath) __real_realpath, __wrap_realpath;
__typeof__(fdopendir) __real_fdopendir, __wrap_fdopendir;
__typeof__(readdir) __real_readdir, __wrap_readdir;
__typeof__(closedir) __real_closedir, __wrap_closedir;
__typeof__(mkdir) __real_mkdir, __wrap_mkdir;
__typeof__(unlink) __real_unlink, __wrap_unlink;
__typeof__(rmdir) __real_rmdir, __wrap_rmdir;
__typeof__(link) __real_link, __wrap_link;
__typeof__(rename) __real_rename, __wrap_rename;

static bool reading_fails(const char *name, const char *path)
{
    return consult_injector((struct system_call){name, .path = path}).error != 0;
}

static bool writing_fails(const char *name, const char *path)
{
    return consult_injector((struct system_call){name, path, .writes = true}).error != 0;
}

int __wrap_stat(const char *path, struct stat *info)
{
    return reading_fails("stat", path) ? -1 : __real_stat(path, info);
}

int __wrap_lstat(const char *path, struct stat *info)
{
    return reading_fails("lstat", path) ? -1 : __real_lstat(path, info);
}

ssize_t __wrap_readlink(const char *path, char *target, size_t size)
{
    return reading_fails("readlink", path) ? -1 : __real_readlink(path, target, size);
}

char *__wrap_realpath(const char *path, char *resolved)
{
    return reading_fails("realpath", path) ? NULL : __real_realpath(path, resolved);
}

DIR *__wrap_fdopendir(int fd)
{
    return reading_fails("fdopendir", NULL) ? NULL : __real_fdopendir(fd);
}

struct dirent *__wrap_readdir(DIR *stream)
{
    return reading_fails("readdir", NULL) ? NULL : __real_readdir(stream);
}

int __wrap_closedir(DIR *stream)
{
    int result = __real_closedir(stream);
    return reading_fails("closedir", NULL) ? -1 : result;
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    return writing_fails("mkdir", path) ? -1 : __real_mkdir(path, mode);
}

int __wrap_unlink(const char *path)
{
    return writing_fails("unlink", path) ? -1 : __real_unlink(path);
}

int __wrap_rmdir(const char *path)
{
    return writing_fails("rmdir", path) ? -1 : __real_rmdir(path);
}

static int place(const char *name, __typeof__(link) *operation, const char *from, const char *to)
{
    struct fault fault = consult_injector((struct system_call){name, to, from, .writes = true});
    if ((fault.error && !fault.takes_effect) || operation(from, to) != 0) {
        return -1;
    }
    if (fault.error) {
        errno = fault.error;
        return -1;
    }
    return 0;
}

int __wrap_link(const char *from, const char *to)
{
    return place("link", __real_link, from, to);
}

int __wrap_rename(const char *from, const char *to)
{
    return place("rename", __real_rename, from, to);
}
