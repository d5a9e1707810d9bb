#include "sources/store/inventory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/aside.h"
#include "base/text.h"
#include "sources/store/objects.h"
#include "sources/store/state.h"

int moment_compare(const struct moment *a, const struct moment *b)
{
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_files(const void *a, const void *b)
{
    return hash_compare(&((const struct stored_file *)a)->hash,
                        &((const struct stored_file *)b)->hash);
}

struct stored_file *inventory_find(const struct object_inventory *inventory,
                                   const struct hash *hash, struct stored_file *previous)
{
    if (previous) {
        struct stored_file *next = previous + 1;
        bool is_last = next == inventory->files + inventory->file_count;
        return !is_last && hash_equal(&next->hash, hash) ? next : NULL;
    }
    if (inventory->file_count == 0) {
        return NULL;
    }
    const struct stored_file wanted = {.hash = *hash};
    struct stored_file *file =
        bsearch(&wanted, inventory->files, inventory->file_count, sizeof wanted, compare_files);
    while (file && file > inventory->files && hash_equal(&file[-1].hash, hash)) {
        file--;
    }
    return file;
}

/* Whatever is not named as an object is not ours to delete. */
static bool parse_path(const char *root, struct stored_file *file)
{
    char digits[HASH_TEXT_SIZE];
    char home[PATH_MAX];
    snprintf(digits, sizeof digits, "%.*s", HASH_DIGITS, basename(file->path));
    if (!hash_parse(digits, &file->hash) || object_path(root, &file->hash, home) != TC_OK ||
        !starts_with(file->path, home)) {
        return false;
    }
    const char *suffix = file->path + strlen(home);
    file->is_aside = starts_with(suffix, ASIDE_MARK);
    return file->is_aside || *suffix == '\0';
}

static tc_status list_file(struct object_inventory *inventory, const char *path)
{
    struct stored_file file = {.path = path};
    struct stat info;
    if (!parse_path(inventory->root, &file)) {
        return TC_OK;
    }
    tc_status status = os_stat(path, &info);
    if (status != TC_OK || !S_ISREG(info.st_mode)) {
        return os_is_absence(status) ? TC_OK : status;
    }
    file.size = (uint64_t)info.st_size;
    file.written = info.st_mtim;
    file.retired.time = info.st_mtime;
    file.retired.order = info.st_mtim.tv_nsec;
    struct stored_file *files =
        arena_grow(&inventory->arena, inventory->files, inventory->file_count, sizeof file);
    if (!files) {
        return fail_no_memory();
    }
    files[inventory->file_count++] = file;
    inventory->files = files;
    return TC_OK;
}

static bool is_object_directory(const char *name)
{
    return strlen(name) == 2 && strspn(name, "0123456789abcdef") == 2;
}

tc_status inventory_list(struct object_inventory *inventory)
{
    struct directory groups;
    TRY(os_list_paths(inventory->root, "objects", &inventory->arena, &groups));
    directory_keep(&groups, is_object_directory);
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < groups.count; i++) {
        char parent[PATH_MAX];
        struct directory files;
        os_parent(groups.names[i], parent);
        status = os_list_paths(parent, basename(groups.names[i]), &inventory->arena, &files);
        for (size_t j = 0; status == TC_OK && j < files.count; j++) {
            status = list_file(inventory, files.names[j]);
        }
    }
    if (inventory->file_count > 1) {
        qsort(inventory->files, inventory->file_count, sizeof *inventory->files, compare_files);
    }
    return status;
}

static void mark_pinned(const struct hash *hash, void *inventory)
{
    for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
        file->is_pinned = true;
    }
}

static void mark_used(const struct object_inventory *inventory, const struct hash *hash)
{
    for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
        file->users++;
    }
}

static tc_status add_live_entry(struct object_inventory *inventory, const char *name,
                                const struct variant_ref *ref)
{
    struct live_entry live_entry = {.name = name, .ref = *ref};
    TRY(record_read_references(inventory->root, &ref->record, &live_entry.references));
    const struct stored_file *record = inventory_find(inventory, &ref->record, NULL);
    live_entry.created.time = live_entry.references.created;
    live_entry.created.order = record ? record->written.tv_nsec : INT64_MAX;
    struct live_entry *live_entries = arena_grow(&inventory->arena, inventory->live_entries,
                                                 inventory->live_entry_count, sizeof live_entry);
    if (!live_entries) {
        return fail_no_memory();
    }
    live_entries[inventory->live_entry_count++] = live_entry;
    inventory->live_entries = live_entries;
    return TC_OK;
}

static tc_status add_live_entries(struct object_inventory *inventory, const char *directory,
                                  struct state *state)
{
    tc_status status = state_read_latest(directory, IGNORE_INDEX, state);
    const char *name = arena_string(&inventory->arena, state->name);
    for (size_t i = 0; status == TC_OK && i < state->variants.count; i++) {
        status = add_live_entry(inventory, name, &state->variants.refs[i]);
    }
    variant_list_free(&state->variants);
    return status == TC_OK ? arena_status(&inventory->arena) : status;
}

/* If the name changes as we read it, another collector may take the records from under us. */
static tc_status read_name(struct object_inventory *inventory, const char *directory)
{
    size_t first = inventory->live_entry_count;
    struct state state;
    tc_status status;
    do {
        inventory->live_entry_count = first;
        status = add_live_entries(inventory, directory, &state);
    } while (status == TC_ERROR_CORRUPT && state_is_outdated(directory, &state));
    /* Else a power cut could bring back the revision before, whose objects are about to go. */
    bool must_sync = status == TC_OK && inventory->is_sweeping && !state.is_indexed;
    return must_sync ? os_sync_directory(directory) : status;
}

tc_status inventory_mark(struct object_inventory *inventory)
{
    for (size_t i = 0; i < inventory->file_count; i++) {
        inventory->files[i].users = 0;
        inventory->files[i].is_pinned = false;
    }
    inventory->live_entries = NULL;
    inventory->live_entry_count = 0;

    /* Pins before names: a writer commits before it unpins, so we see one or the other. */
    struct directory names = {0};
    tc_status status = pins_visit(inventory->root, mark_pinned, inventory);
    if (status == TC_OK) {
        status = name_list_directories(inventory->root, &inventory->arena, &names);
    }
    for (size_t i = 0; status == TC_OK && i < names.count; i++) {
        status = read_name(inventory, names.names[i]);
    }
    for (size_t i = 0; i < inventory->live_entry_count; i++) {
        const struct live_entry *live_entry = &inventory->live_entries[i];
        mark_used(inventory, &live_entry->ref.record);
        mark_used(inventory, &live_entry->references.binary);
        mark_used(inventory, &live_entry->references.source);
    }
    if (status == TC_ERROR_CORRUPT) {
        error_prefix("gc deletes no object while a name is damaged, and 'tilecache verify "
                     "--repair' sets damage aside");
    }
    return status;
}
