#include "output_file.h"

#include <libgen.h>
#include <unistd.h>

#include "../cli/memory.h"

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static tc_status plan_new(const char *path, struct output_file *file)
{
    char directory[PATH_MAX];
    if (*path == '\0' || ends_with(path, "/")) {
        return fail(TC_ERROR_ARGUMENT, "cannot write '%s': give the name of a file", path);
    }
    if (os_resolve(dirname(format("%s", path)), directory) != TC_OK) {
        return fail_errno("cannot write %s", path);
    }
    file->path = format("%s/%s", directory, basename(format("%s", path)));
    file->mode = mode_of_new_files();
    return TC_OK;
}

static tc_status plan_replacement(const char *path, struct output_file *file)
{
    char resolved[PATH_MAX];
    struct stat info;
    if (os_stat(path, &info) != TC_OK || access(path, W_OK) != 0) {
        return fail_errno("cannot write %s", path);
    }
    /* Renaming over a device or a pipe would put a file in its place. */
    if (!S_ISREG(info.st_mode)) {
        return fail(TC_ERROR_IO, "cannot write %s: it is not a regular file", path);
    }
    TRY(os_resolve(path, resolved));
    file->path = format("%s", resolved);
    file->mode = info.st_mode & 0777;
    return TC_OK;
}

tc_status output_file_plan(const char *path, struct output_file *file)
{
    *file = (struct output_file){0};
    struct stat info;
    bool is_new = lstat(path, &info) != 0 && os_was_missing();
    TRY(is_new ? plan_new(path, file) : plan_replacement(path, file));
    file->directory = dirname(format("%s", file->path));
    if (access(format("%s/.", file->directory), W_OK) != 0) {
        return fail_errno("cannot write %s", path);
    }
    return TC_OK;
}

tc_status output_file_stage(struct output_file *file, const void *data, size_t size)
{
    tc_status status = os_stage(file->directory, data, size, true, file->staged);
    if (status != TC_OK) {
        file->staged[0] = '\0';
        return fail_within(status, "cannot save %s", file->path);
    }
    return chmod(file->staged, file->mode) == 0 ? TC_OK : fail_errno("cannot save %s", file->path);
}

tc_status output_file_commit(struct output_file *file)
{
    TRY(os_rename(file->staged, file->path));
    file->staged[0] = '\0';
    return TC_OK;
}

void output_file_discard(struct output_file *file)
{
    if (file->staged[0] != '\0') {
        os_discard(file->staged);
        file->staged[0] = '\0';
    }
}

tc_status output_file_write(const char *path, const void *data, size_t size)
{
    struct output_file file = {0};
    tc_status status = output_file_plan(path, &file);
    if (status == TC_OK) {
        status = output_file_stage(&file, data, size);
    }
    if (status == TC_OK) {
        status = output_file_commit(&file);
    }
    output_file_discard(&file);
    return status;
}
