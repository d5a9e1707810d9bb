/* The only place where objects are deleted: move aside, mark again, then delete or put back. */
#include "base/aside.h"
#include "sources/store/inventory.h"
#include "sources/store/objects.h"

static tc_status move_aside(struct object_inventory *inventory, struct stored_file *file)
{
    char moved[PATH_MAX];
    tc_status status = aside_move(file->path, moved);
    if (status == TC_OK) {
        file->path = arena_string(&inventory->arena, moved);
        file->is_aside = file->path != NULL;
        return arena_status(&inventory->arena);
    }
    if (os_is_absence(status)) {
        file->will_be_deleted = false; /* another collector has it */
        return TC_OK;
    }
    return status;
}

static tc_status put_back(struct object_inventory *inventory, struct stored_file *file)
{
    char home[PATH_MAX];
    struct stat info;
    TRY(object_path(inventory->root, &file->hash, home));
    /* A copy that is there already is newer, and may have been written to repair this one. */
    tc_status status = os_stat(home, &info);
    if (status == TC_OK) {
        status = os_remove(file->path);
    } else if (os_is_absence(status)) {
        status = os_rename(file->path, home);
    }
    file->will_be_deleted = false;
    file->is_aside = false;
    file->path = arena_string(&inventory->arena, home);
    return status == TC_OK || os_is_absence(status) ? arena_status(&inventory->arena) : status;
}

static tc_status settle(struct object_inventory *inventory, struct stored_file *file)
{
    if (!file->will_be_deleted || file->users > 0 || file->is_pinned) {
        return put_back(inventory, file);
    }
    tc_status status = os_remove(file->path);
    file->is_gone = status == TC_OK;
    return status;
}

tc_status inventory_sweep(struct object_inventory *inventory)
{
    tc_status status = TC_OK;
    bool has_work = false;
    inventory->is_sweeping = true;
    for (size_t i = 0; status == TC_OK && i < inventory->file_count; i++) {
        struct stored_file *file = &inventory->files[i];
        if (file->will_be_deleted && !file->is_aside) {
            status = move_aside(inventory, file);
        }
        has_work |= file->is_aside && !file->is_gone;
    }
    if (status == TC_OK && has_work) {
        status = inventory_mark(inventory);
    }
    /* After a failure the files stay aside, where readers and the next collector find them. */
    for (size_t i = 0; status == TC_OK && i < inventory->file_count; i++) {
        struct stored_file *file = &inventory->files[i];
        if (file->is_aside && !file->is_gone) {
            status = settle(inventory, file);
        }
    }
    return status;
}
