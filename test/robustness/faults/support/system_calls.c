/* The injector, and the calls on files. Those on directories and on the process are beside this. */
#include "robustness/faults/support/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

__typeof__(open) __real_open, __wrap_open;
__typeof__(close) __real_close, __wrap_close;
__typeof__(read) __real_read, __wrap_read;
__typeof__(pread) __real_pread, __wrap_pread;
__typeof__(write) __real_write, __wrap_write;
__typeof__(fsync) __wrap_fsync;
__typeof__(fstat) __real_fstat, __wrap_fstat;
__typeof__(fcntl) __real_fcntl, __wrap_fcntl;
__typeof__(flock) __real_flock, __wrap_flock;
__typeof__(memfd_create) __real_memfd_create, __wrap_memfd_create;
__typeof__(statvfs) __real_statvfs, __wrap_statvfs;
__typeof__(fstatvfs) __real_fstatvfs, __wrap_fstatvfs;

/* What _FORTIFY_SOURCE calls in place of read and pread. */
ssize_t __wrap___read_chk(int fd, void *data, size_t size, size_t room);
ssize_t __wrap___pread_chk(int fd, void *data, size_t size, off_t offset, size_t room);

static fault_injector current_injector;
static unsigned long pretended_mount_flags;

void inject_faults(fault_injector injector)
{
    current_injector = injector;
}

struct fault only_yield(const struct system_call *call)
{
    (void)call;
    sched_yield();
    return (struct fault){0};
}

bool call_is(const struct system_call *call, const char *name)
{
    return strcmp(call->name, name) == 0;
}

void pretend_noexec(void)
{
    pretended_mount_flags = ST_NOEXEC;
}

struct fault consult_injector(struct system_call call)
{
    int saved_errno = errno;
    struct fault fault = current_injector ? current_injector(&call) : (struct fault){0};
    errno = fault.error && !fault.takes_effect ? fault.error : saved_errno;
    return fault;
}

static bool fails(const char *name, int fd)
{
    return consult_injector((struct system_call){name, .fd = fd}).error != 0;
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    const struct system_call call = {"open", path, .writes = (flags & O_CREAT) != 0};
    return consult_injector(call).error ? -1 : __real_open(path, flags, mode);
}

/* Linux releases the descriptor even when it reports an error. */
int __wrap_close(int fd)
{
    bool has_failed = fails("close", fd);
    int result = __real_close(fd);
    return has_failed ? -1 : result;
}

static size_t bytes_to_move(struct fault fault, size_t size)
{
    return fault.is_short ? (size + 1) / 2 : size;
}

ssize_t __wrap_read(int fd, void *data, size_t size)
{
    struct fault fault = consult_injector((struct system_call){"read", .fd = fd});
    return fault.error ? -1 : __real_read(fd, data, bytes_to_move(fault, size));
}

ssize_t __wrap_pread(int fd, void *data, size_t size, off_t offset)
{
    struct fault fault = consult_injector((struct system_call){"pread", .fd = fd});
    return fault.error ? -1 : __real_pread(fd, data, bytes_to_move(fault, size), offset);
}

ssize_t __wrap___read_chk(int fd, void *data, size_t size, size_t room)
{
    if (size > room) {
        abort();
    }
    return __wrap_read(fd, data, size);
}

ssize_t __wrap___pread_chk(int fd, void *data, size_t size, off_t offset, size_t room)
{
    if (size > room) {
        abort();
    }
    return __wrap_pread(fd, data, size, offset);
}

ssize_t __wrap_write(int fd, const void *data, size_t size)
{
    struct fault fault = consult_injector((struct system_call){"write", .fd = fd, .writes = true});
    return fault.error ? -1 : __real_write(fd, data, bytes_to_move(fault, size));
}

int __wrap_fsync(int fd)
{
    return consult_injector((struct system_call){"fsync", .fd = fd, .writes = true}).error ? -1 : 0;
}

int __wrap_fstat(int fd, struct stat *info)
{
    return fails("fstat", fd) ? -1 : __real_fstat(fd, info);
}

/* As in the C library, the third argument is passed on whether there is one or not. */
int __wrap_fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    intptr_t argument = va_arg(arguments, intptr_t);
    va_end(arguments);
    return fails("fcntl", fd) ? -1 : __real_fcntl(fd, command, argument);
}

int __wrap_flock(int fd, int operation)
{
    return fails("flock", fd) ? -1 : __real_flock(fd, operation);
}

int __wrap_memfd_create(const char *name, unsigned flags)
{
    return fails("memfd_create", -1) ? -1 : __real_memfd_create(name, flags);
}

static int pretend(int result, struct statvfs *mount)
{
    if (result == 0) {
        mount->f_flag |= pretended_mount_flags;
    }
    return result;
}

int __wrap_statvfs(const char *path, struct statvfs *mount)
{
    return fails("statvfs", -1) ? -1 : pretend(__real_statvfs(path, mount), mount);
}

int __wrap_fstatvfs(int fd, struct statvfs *mount)
{
    return fails("fstatvfs", fd) ? -1 : pretend(__real_fstatvfs(fd, mount), mount);
}
