/*
 * The one seam for file system calls. A failure sets an error that names the path, and leaves the
 * cause in errno.
 */
#ifndef TC_BASE_OS_H
#define TC_BASE_OS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/arena.h"

/* Read from a file, with a terminator after the last byte. Free `data`. */
struct bytes {
    char *data;
    size_t size;
};

PRINTF_LIKE(2) tc_status os_path(char path[PATH_MAX], const char *format, ...);

void os_parent(const char *path, char parent[PATH_MAX]);

/* Whether the last failure was for want of the file. */
bool os_was_missing(void);

/* Whether a call that gave `status` failed for that reason. */
bool os_is_absence(tc_status status);

tc_status os_resolve(const char *path, char resolved[PATH_MAX]);
tc_status os_stat(const char *path, struct stat *info);

/* The same, and sets `is_link` if the path itself is a symbolic link. Never clears it. */
tc_status os_stat_noting_link(const char *path, struct stat *info, bool *is_link);

/* Opens a regular file for reading; never blocks on a pipe or a device. */
tc_status os_open(const char *path, int *fd, struct stat *info);
void os_close(int fd);
tc_status os_read_open_file(int fd, const char *path, size_t size, struct bytes *bytes);

/* Thread-safe, as it leaves the file's position alone. Gives fewer bytes where the file ends. */
tc_status os_read_part(int fd, const char *path, uint64_t offset, size_t size, struct bytes *bytes);

/* Another descriptor for an open file. */
tc_status os_duplicate(int original, const char *path, int *fd, struct stat *info);

/* A file over `limit` bytes is TC_ERROR_UNSUPPORTED. */
tc_status os_read_file(const char *path, size_t limit, struct bytes *bytes);

struct directory {
    char **names; /* sorted */
    size_t count;
};

/* Only the second gives names that start with a dot. */
tc_status os_list(const char *path, struct arena *arena, struct directory *directory);
tc_status os_list_with_hidden(const char *path, struct arena *arena, struct directory *directory);

/* Stops after `limit` names, whichever come first. */
tc_status os_list_some(const char *path, size_t limit, struct arena *arena,
                       struct directory *directory);
bool directory_has(const struct directory *directory, const char *name);

/* Gives whole paths in place of names, and none if `parent`/`name` is missing. */
tc_status os_list_paths(const char *parent, const char *name, struct arena *arena,
                        struct directory *directory);

/* Drops from those paths the ones whose last part is not wanted. */
void directory_keep(struct directory *directory, bool (*is_wanted)(const char *name));

/* Creates whatever is missing of `path`, durably. */
tc_status os_make_directories(const char *path);
tc_status os_sync_directory(const char *path);
tc_status os_sync_parent(const char *path);

/* Adds to `prefix` the time, the process and a count. */
tc_status os_unique_path(const char *prefix, char path[PATH_MAX]);

/* Writes a new read-only file with a name of its own in `directory`. */
tc_status os_stage(const char *directory, const void *data, size_t size, bool durable,
                   char staged[PATH_MAX]);

/* Both see through a network file system that reports failure after succeeding. */
tc_status os_rename(const char *from, const char *to);
tc_status os_link(const char *from, const char *to, bool *taken);

/* Stages the bytes in `directory` and renames them to `path`. It syncs no directory. */
tc_status os_replace(const char *directory, const char *path, const void *data, size_t size,
                     bool durable);

/* A file that is gone already is no error. */
tc_status os_remove(const char *path);

/* For clean-up: failure is ignored, and errno is kept. */
void os_discard(const char *path);

/* Where the open file's file system is mounted, if that is noexec; otherwise empty. */
tc_status os_find_noexec_mount(int fd, const char *path, char mount_point[PATH_MAX]);

/* The directory in which this thread's descriptors appear as files. */
tc_status os_descriptor_directory(char path[PATH_MAX]);

/* A sealed file in memory. Lists of mappings show it as "memfd:tilecache-" and the label. */
tc_status os_memory_file(const char *label, const void *data, size_t size, int *fd);

#endif
