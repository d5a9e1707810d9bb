/* The only place where objects are deleted: move aside, mark again, then delete or put back. */
#include "base/aside.h"
#include "sources/store/census.h"
#include "sources/store/objects.h"

static tc_status move_aside(struct census *census, struct stored *file)
{
    char moved[PATH_MAX];
    tc_status status = aside_move(file->path, moved);
    if (status == TC_OK) {
        file->path = arena_string(&census->arena, moved);
        file->is_aside = file->path != NULL;
        return arena_status(&census->arena);
    }
    if (os_is_absence(status)) {
        file->is_doomed = false; /* another collector has it */
        return TC_OK;
    }
    return status;
}

static tc_status put_back(struct census *census, struct stored *file)
{
    char home[PATH_MAX];
    struct stat info;
    tc_status status = object_path(census->root, &file->hash, home);
    if (status != TC_OK) {
        return status;
    }
    /* A copy that is there already is newer, and may have been written to mend this one. */
    status = os_stat(home, &info);
    if (status == TC_OK) {
        status = os_remove(file->path);
    } else if (os_is_absence(status)) {
        status = os_rename(file->path, home);
    }
    file->is_doomed = false;
    file->is_aside = false;
    file->path = arena_string(&census->arena, home);
    return status == TC_OK || os_is_absence(status) ? arena_status(&census->arena) : status;
}

static tc_status settle(struct census *census, struct stored *file)
{
    if (!file->is_doomed || file->users > 0 || file->is_pinned) {
        return put_back(census, file);
    }
    tc_status status = os_remove(file->path);
    file->is_gone = status == TC_OK;
    return status;
}

tc_status census_sweep(struct census *census)
{
    tc_status status = TC_OK;
    bool has_work = false;
    census->is_sweeping = true;
    for (size_t i = 0; status == TC_OK && i < census->file_count; i++) {
        struct stored *file = &census->files[i];
        if (file->is_doomed && !file->is_aside) {
            status = move_aside(census, file);
        }
        has_work |= file->is_aside && !file->is_gone;
    }
    if (status == TC_OK && has_work) {
        status = census_mark(census);
    }
    /* After a failure the files stay aside, where readers and the next collector find them. */
    for (size_t i = 0; status == TC_OK && i < census->file_count; i++) {
        struct stored *file = &census->files[i];
        if (file->is_aside && !file->is_gone) {
            status = settle(census, file);
        }
    }
    return status;
}
