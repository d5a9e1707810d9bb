#include "lib/faults/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...);
__typeof__(close) __real_close, __wrap_close;
__typeof__(read) __real_read, __wrap_read;
__typeof__(write) __real_write, __wrap_write;
__typeof__(fsync) __wrap_fsync;
__typeof__(stat) __real_stat, __wrap_stat;
__typeof__(lstat) __real_lstat, __wrap_lstat;
__typeof__(mkdir) __real_mkdir, __wrap_mkdir;
__typeof__(link) __real_link, __wrap_link;
__typeof__(rename) __real_rename, __wrap_rename;
__typeof__(unlink) __real_unlink, __wrap_unlink;

static fault_injector current_injector;

static struct {
    long steps_left;
    int error;
    bool persists;
} countdown;

void inject_faults(fault_injector injector)
{
    current_injector = injector;
}

bool call_is(const struct system_call *call, const char *name)
{
    return strcmp(call->name, name) == 0;
}

static struct fault fail_when_due(const struct system_call *call)
{
    (void)call;
    countdown.steps_left--;
    bool is_due = countdown.steps_left == 0 || (countdown.steps_left < 0 && countdown.persists);
    return (struct fault){.error = is_due ? countdown.error : 0};
}

static struct fault kill_when_due(const struct system_call *call)
{
    (void)call;
    if (--countdown.steps_left == 0) {
        raise(SIGKILL);
    }
    return (struct fault){0};
}

void fail_step(long step, int error, bool persists)
{
    countdown.steps_left = step;
    countdown.error = error;
    countdown.persists = persists;
    inject_faults(fail_when_due);
}

void kill_at_step(long step)
{
    countdown.steps_left = step;
    inject_faults(kill_when_due);
}

bool step_was_reached(void)
{
    inject_faults(NULL);
    return countdown.steps_left <= 0;
}

static struct fault consult(struct system_call call)
{
    return current_injector ? current_injector(&call) : (struct fault){0};
}

static int failure(struct fault fault)
{
    errno = fault.error;
    return -1;
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    struct fault fault = consult((struct system_call){"open", .path = path});
    return fault.error ? failure(fault) : __real_open(path, flags, mode);
}

int __wrap_close(int fd)
{
    /* Linux releases the descriptor even when it reports an error. */
    struct fault fault = consult((struct system_call){"close", .fd = fd});
    int result = __real_close(fd);
    return fault.error ? failure(fault) : result;
}

static size_t bytes_to_move(struct fault fault, size_t size)
{
    return fault.is_short ? (size + 1) / 2 : size;
}

ssize_t __wrap_read(int fd, void *data, size_t size)
{
    struct fault fault = consult((struct system_call){"read", .fd = fd});
    return fault.error ? failure(fault) : __real_read(fd, data, bytes_to_move(fault, size));
}

ssize_t __wrap_write(int fd, const void *data, size_t size)
{
    struct fault fault = consult((struct system_call){"write", .fd = fd});
    return fault.error ? failure(fault) : __real_write(fd, data, bytes_to_move(fault, size));
}

int __wrap_fsync(int fd)
{
    struct fault fault = consult((struct system_call){"fsync", .fd = fd});
    return fault.error ? failure(fault) : 0;
}

int __wrap_stat(const char *path, struct stat *info)
{
    struct fault fault = consult((struct system_call){"stat", .path = path});
    return fault.error ? failure(fault) : __real_stat(path, info);
}

int __wrap_lstat(const char *path, struct stat *info)
{
    struct fault fault = consult((struct system_call){"lstat", .path = path});
    return fault.error ? failure(fault) : __real_lstat(path, info);
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    struct fault fault = consult((struct system_call){"mkdir", .path = path});
    return fault.error ? failure(fault) : __real_mkdir(path, mode);
}

int __wrap_unlink(const char *path)
{
    struct fault fault = consult((struct system_call){"unlink", .path = path});
    return fault.error ? failure(fault) : __real_unlink(path);
}

static int place(const char *name, __typeof__(link) *operation, const char *from, const char *to)
{
    struct fault fault = consult((struct system_call){name, .path = to, .from = from});
    if (fault.error && !fault.takes_effect) {
        return failure(fault);
    }
    int result = operation(from, to);
    return result == 0 && fault.error ? failure(fault) : result;
}

int __wrap_link(const char *from, const char *to)
{
    return place("link", __real_link, from, to);
}

int __wrap_rename(const char *from, const char *to)
{
    return place("rename", __real_rename, from, to);
}
