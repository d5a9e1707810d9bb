#include "base/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* Nothing of ours is writable by everyone, whatever the umask. */
enum { DIRECTORY_MODE = 0775, FILE_MODE = 0444, MAX_ATTEMPTS = 8 };

/* Shared file systems give these in passing. */
static bool worth_retrying(int *attempts)
{
    return errno == EINTR || ((errno == ESTALE || errno == EBUSY) && ++*attempts < MAX_ATTEMPTS);
}

tc_status os_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return fail_errno("%.200s...", path);
    }
    return TC_OK;
}

bool os_was_missing(void)
{
    return errno == ENOENT || errno == ENOTDIR;
}

bool os_is_absence(tc_status status)
{
    return status == TC_ERROR_IO && os_was_missing();
}

tc_status os_resolve(const char *path, char resolved[PATH_MAX])
{
    return realpath(path, resolved) ? TC_OK : fail_errno("cannot open %s", path);
}

tc_status os_stat(const char *path, struct stat *info)
{
    int attempts = 0;
    while (stat(path, info) != 0) {
        if (!worth_retrying(&attempts)) {
            return fail_errno("cannot examine %s", path);
        }
    }
    return TC_OK;
}

tc_status os_stat_noting_link(const char *path, struct stat *info, bool *is_link)
{
    if (lstat(path, info) == 0 && !S_ISLNK(info->st_mode)) {
        return TC_OK;
    }
    *is_link = true; /* or it could not be told, and then the safe answer is yes */
    return os_stat(path, info);
}

/*
 * A daemon may have closed its standard streams. Were one of their numbers ours, what it prints
 * would land in our file, and its dup2 would put another file in the place of a bundle.
 */
static int avoid_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO) {
        return fd;
    }
    int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    os_close(fd);
    return higher;
}

static int open_retrying(const char *path, int flags)
{
    int attempts = 0;
    int fd;
    do {
        fd = open(path, flags | O_CLOEXEC | O_NOCTTY, FILE_MODE);
    } while (fd < 0 && worth_retrying(&attempts));
    return avoid_standard_streams(fd);
}

void os_close(int fd)
{
    int saved_errno = errno;
    if (fd >= 0) {
        close(fd);
    }
    errno = saved_errno;
}

tc_status os_open(const char *path, int *fd, struct stat *info)
{
    *fd = open_retrying(path, O_RDONLY | O_NONBLOCK);
    tc_status status = TC_OK;
    if (*fd < 0 || fstat(*fd, info) != 0) {
        status = fail_errno("cannot open %s", path);
    } else if (!S_ISREG(info->st_mode)) {
        errno = EINVAL;
        status = fail(TC_ERROR_IO, "cannot open %s: it is not a regular file", path);
    }
    if (status != TC_OK) {
        os_close(*fd);
        *fd = -1;
    }
    return status;
}

tc_status os_duplicate(int original, const char *path, int *fd, struct stat *info)
{
    *fd = fcntl(original, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (*fd < 0 || fstat(*fd, info) != 0) {
        os_close(*fd);
        *fd = -1;
        return fail_errno("cannot open %s", path);
    }
    return TC_OK;
}

/* With no `offset`, it reads from the file's position. */
static tc_status read_bytes(int fd, const char *path, const uint64_t *offset, size_t size,
                            struct bytes *bytes)
{
    *bytes = (struct bytes){0};
    char *data = malloc(size + 1);
    if (!data) {
        errno = ENOMEM;
        return fail_no_memory();
    }
    size_t done = 0;
    int attempts = 0;
    while (done < size) {
        ssize_t count = offset ? pread(fd, data + done, size - done, (off_t)(*offset + done))
                               : read(fd, data + done, size - done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            break;
        } else if (!worth_retrying(&attempts)) {
            free(data);
            return fail_errno("cannot read %s", path);
        }
    }
    data[done] = '\0';
    *bytes = (struct bytes){data, done};
    return TC_OK;
}

tc_status os_read_open_file(int fd, const char *path, size_t size, struct bytes *bytes)
{
    return read_bytes(fd, path, NULL, size, bytes);
}

tc_status os_read_part(int fd, const char *path, uint64_t offset, size_t size, struct bytes *bytes)
{
    return read_bytes(fd, path, &offset, size, bytes);
}

tc_status os_read_file(const char *path, size_t limit, struct bytes *bytes)
{
    *bytes = (struct bytes){0};
    int fd;
    struct stat info;
    TRY(os_open(path, &fd, &info));
    tc_status status = TC_OK;
    if ((size_t)info.st_size > limit) {
        errno = EFBIG;
        status = fail(TC_ERROR_UNSUPPORTED, "%s has %lld bytes, over the limit of %zu", path,
                      (long long)info.st_size, limit);
    } else {
        status = os_read_open_file(fd, path, (size_t)info.st_size, bytes);
    }
    os_close(fd);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct selection {
    size_t limit;
    bool has_hidden;
};

static bool is_selected(const char *name, struct selection selection)
{
    return name[0] != '.' ||
           (selection.has_hidden && strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
}

static tc_status read_names(DIR *stream, const char *path, struct selection selection,
                            struct arena *arena, struct directory *directory)
{
    while (directory->count < selection.limit) {
        errno = 0;
        const struct dirent *item = readdir(stream);
        if (!item) {
            return errno == 0 ? TC_OK : fail_errno("cannot list %s", path);
        }
        if (!is_selected(item->d_name, selection)) {
            continue;
        }
        char *name = arena_string(arena, item->d_name);
        char **names = arena_grow(arena, directory->names, directory->count, sizeof *names);
        if (!name || !names) {
            return fail_no_memory();
        }
        names[directory->count++] = name;
        directory->names = names;
    }
    return TC_OK;
}

static tc_status list(const char *path, struct selection selection, struct arena *arena,
                      struct directory *directory)
{
    *directory = (struct directory){0};
    int fd = open_retrying(path, O_RDONLY | O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        os_close(fd);
        return fail_errno("cannot list %s", path);
    }
    tc_status status = read_names(stream, path, selection, arena, directory);
    int saved_errno = errno;
    closedir(stream);
    errno = saved_errno;
    if (directory->count > 1) {
        qsort(directory->names, directory->count, sizeof *directory->names, compare_names);
    }
    return status;
}

tc_status os_list(const char *path, struct arena *arena, struct directory *directory)
{
    return list(path, (struct selection){SIZE_MAX, false}, arena, directory);
}

tc_status os_list_with_hidden(const char *path, struct arena *arena, struct directory *directory)
{
    return list(path, (struct selection){SIZE_MAX, true}, arena, directory);
}

tc_status os_list_some(const char *path, size_t limit, struct arena *arena,
                       struct directory *directory)
{
    return list(path, (struct selection){limit, false}, arena, directory);
}

tc_status os_list_paths(const char *parent, const char *name, struct arena *arena,
                        struct directory *directory)
{
    char path[PATH_MAX];
    *directory = (struct directory){0};
    tc_status status = os_path(path, "%s/%s", parent, name);
    if (status == TC_OK) {
        status = os_list(path, arena, directory);
    }
    for (size_t i = 0; i < directory->count; i++) {
        directory->names[i] = arena_format(arena, "%s/%s", path, directory->names[i]);
    }
    return status == TC_OK || os_is_absence(status) ? arena_status(arena) : status;
}

bool directory_has(const struct directory *directory, const char *name)
{
    return directory->count > 0 && bsearch(&name, directory->names, directory->count,
                                           sizeof *directory->names, compare_names) != NULL;
}

void directory_keep(struct directory *directory, bool (*is_wanted)(const char *name))
{
    size_t kept = 0;
    for (size_t i = 0; i < directory->count; i++) {
        if (is_wanted(basename(directory->names[i]))) {
            directory->names[kept++] = directory->names[i];
        }
    }
    directory->count = kept;
}

void os_parent(const char *path, char parent[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    if (!slash) {
        snprintf(parent, PATH_MAX, ".");
    } else {
        snprintf(parent, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    }
}

static int sync_retrying(int fd)
{
    int result;
    do {
        result = fsync(fd);
    } while (result != 0 && errno == EINTR);
    return result;
}

tc_status os_sync_directory(const char *path)
{
    int fd = open_retrying(path, O_RDONLY | O_DIRECTORY);
    /* EINVAL: this file system has no way to sync a directory. */
    bool synced = fd >= 0 && (sync_retrying(fd) == 0 || errno == EINVAL);
    os_close(fd);
    return synced ? TC_OK : fail_errno("cannot sync %s", path);
}

tc_status os_sync_parent(const char *path)
{
    char parent[PATH_MAX];
    os_parent(path, parent);
    return os_sync_directory(parent);
}

static tc_status make_directory(const char *path)
{
    int attempts = 0;
    while (mkdir(path, DIRECTORY_MODE) != 0 && errno != EEXIST) {
        if (!worth_retrying(&attempts)) {
            return fail_errno("cannot create %s", path);
        }
    }
    return os_sync_parent(path);
}

/* Ends the path at its last slash. False if it is not below another that could be missing. */
static bool cut_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path) {
        return false;
    }
    *slash = '\0';
    return true;
}

/* It does not recurse, since a path of many parts would then need megabytes of stack. */
tc_status os_make_directories(const char *path)
{
    char part[PATH_MAX];
    struct stat info;
    tc_status status = os_path(part, "%s", path);
    while (status == TC_OK && stat(part, &info) != 0) {
        if (!cut_last_part(part)) {
            status = make_directory(part);
            break;
        }
    }
    while (status == TC_OK && strlen(part) < strlen(path)) {
        part[strlen(part)] = '/';
        status = make_directory(part);
    }
    return status;
}

/* Fills an empty file. */
static bool write_all(int fd, const char *data, size_t size)
{
    /* To write past this limit, even in memory, raises a signal that kills the process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    int attempts = 0;
    while (size > 0) {
        ssize_t count = write(fd, data, size);
        if (count >= 0) {
            data += count;
            size -= (size_t)count;
        } else if (!worth_retrying(&attempts)) {
            return false;
        }
    }
    return true;
}

tc_status os_unique_path(const char *prefix, char path[PATH_MAX])
{
    static atomic_uint counter;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return os_path(path, "%s%lld.%09ld-%d-%u", prefix, (long long)now.tv_sec, now.tv_nsec,
                   (int)getpid(), atomic_fetch_add(&counter, 1));
}

static tc_status create_unique(const char *directory, char path[PATH_MAX], int *fd)
{
    char prefix[PATH_MAX];
    int attempts = 0;
    do {
        tc_status status = os_path(prefix, "%s/", directory);
        if (status == TC_OK) {
            status = os_unique_path(prefix, path);
        }
        if (status != TC_OK) {
            return status;
        }
        *fd = open_retrying(path, O_WRONLY | O_CREAT | O_EXCL);
    } while (*fd < 0 && errno == EEXIST && ++attempts < MAX_ATTEMPTS);
    return *fd >= 0 ? TC_OK : fail_errno("cannot create a file in %s", directory);
}

tc_status os_stage(const char *directory, const void *data, size_t size, bool durable,
                   char staged[PATH_MAX])
{
    int fd;
    TRY(create_unique(directory, staged, &fd));
    tc_status status = TC_OK;
    if (!write_all(fd, data, size) || (durable && sync_retrying(fd) != 0)) {
        status = fail_errno("cannot write %s", staged);
        os_close(fd);
    } else if (close(fd) != 0) {
        status = fail_errno("cannot write %s", staged);
    }
    if (status != TC_OK) {
        os_discard(staged);
    }
    return status;
}

static bool is_at(const struct stat *file, const char *path)
{
    int saved_errno = errno;
    struct stat found;
    bool exists = os_stat(path, &found) == TC_OK;
    errno = saved_errno;
    return exists && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static tc_status place(int (*operation)(const char *, const char *), const char *from,
                       const char *to)
{
    struct stat file;
    TRY(os_stat(from, &file));
    int attempts = 0;
    while (operation(from, to) != 0 && !is_at(&file, to)) {
        if (!worth_retrying(&attempts)) {
            return fail_errno("cannot create %s", to);
        }
    }
    return TC_OK;
}

tc_status os_rename(const char *from, const char *to)
{
    return place(rename, from, to);
}

tc_status os_link(const char *from, const char *to, bool *taken)
{
    tc_status status = place(link, from, to);
    *taken = status != TC_OK && errno == EEXIST;
    return *taken ? TC_OK : status;
}

tc_status os_replace(const char *directory, const char *path, const void *data, size_t size,
                     bool durable)
{
    char staged[PATH_MAX];
    TRY(os_stage(directory, data, size, durable, staged));
    tc_status status = os_rename(staged, path);
    if (status != TC_OK) {
        os_discard(staged);
    }
    return status;
}

tc_status os_remove(const char *path)
{
    int attempts = 0;
    while (unlink(path) != 0 && !os_was_missing()) {
        if (!worth_retrying(&attempts)) {
            return fail_errno("cannot remove %s", path);
        }
    }
    return TC_OK;
}

void os_discard(const char *path)
{
    int saved_errno = errno;
    unlink(path);
    errno = saved_errno;
}

tc_status os_find_noexec_mount(int fd, const char *path, char mount_point[PATH_MAX])
{
    struct statvfs mount;
    int attempts = 0;
    mount_point[0] = '\0';
    while (fstatvfs(fd, &mount) != 0) {
        /* Some file systems and sandboxes do not say. */
        if (errno == ENOSYS || errno == EPERM || errno == EACCES) {
            return TC_OK;
        }
        if (!worth_retrying(&attempts)) {
            return fail_errno("cannot examine the mount of %s", path);
        }
    }
    if (!(mount.f_flag & ST_NOEXEC)) {
        return TC_OK;
    }
    snprintf(mount_point, PATH_MAX, "%s", path);
    for (;;) {
        char parent[PATH_MAX];
        struct statvfs above;
        os_parent(mount_point, parent);
        if (strcmp(parent, mount_point) == 0 || statvfs(parent, &above) != 0 ||
            !(above.f_flag & ST_NOEXEC) || above.f_fsid != mount.f_fsid) {
            return TC_OK;
        }
        memcpy(mount_point, parent, PATH_MAX);
    }
}

tc_status os_descriptor_directory(char path[PATH_MAX])
{
    /*
     * By number, because a debugger that is handed the link opens its own descriptors. The
     * process's own directory would not do: it is empty once the main thread has ended.
     */
    char thread[64] = "";
    if (readlink("/proc/thread-self", thread, sizeof thread - 1) < 0) {
        return fail_errno("loading code needs /proc to be mounted; cannot read /proc/thread-self");
    }
    return os_path(path, "/proc/%s/fd", thread);
}

tc_status os_memory_file(const char *label, const void *data, size_t size, int *fd)
{
    char name[64];
    snprintf(name, sizeof name, "tilecache-%s", label);
    const int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE;
    *fd = avoid_standard_streams(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (*fd < 0 || !write_all(*fd, data, size) || fcntl(*fd, F_ADD_SEALS, seals) != 0) {
        os_close(*fd);
        *fd = -1;
        return fail_errno("cannot copy the code into memory");
    }
    return TC_OK;
}
