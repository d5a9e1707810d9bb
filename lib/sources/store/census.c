#include "sources/store/census.h"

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
    return hash_compare(&((const struct stored *)a)->hash, &((const struct stored *)b)->hash);
}

struct stored *census_find(const struct census *census, const struct hash *hash,
                           struct stored *previous)
{
    if (previous) {
        struct stored *next = previous + 1;
        bool is_last = next == census->files + census->file_count;
        return !is_last && hash_equal(&next->hash, hash) ? next : NULL;
    }
    if (census->file_count == 0) {
        return NULL;
    }
    const struct stored wanted = {.hash = *hash};
    struct stored *file =
        bsearch(&wanted, census->files, census->file_count, sizeof wanted, compare_files);
    while (file && file > census->files && hash_equal(&file[-1].hash, hash)) {
        file--;
    }
    return file;
}

/* Whatever is not named as an object is not ours to delete. */
static bool parse_path(const char *root, struct stored *file)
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

static tc_status list_file(struct census *census, const char *path)
{
    struct stored file = {.path = path};
    struct stat info;
    if (!parse_path(census->root, &file)) {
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
    struct stored *files =
        arena_grow(&census->arena, census->files, census->file_count, sizeof file);
    if (!files) {
        return fail_no_memory();
    }
    files[census->file_count++] = file;
    census->files = files;
    return TC_OK;
}

tc_status census_list(struct census *census)
{
    struct directory groups;
    tc_status status = os_list_paths(census->root, "objects", &census->arena, &groups);
    for (size_t i = 0; status == TC_OK && i < groups.count; i++) {
        char parent[PATH_MAX];
        struct directory files;
        os_parent(groups.names[i], parent);
        status = os_list_paths(parent, basename(groups.names[i]), &census->arena, &files);
        for (size_t j = 0; status == TC_OK && j < files.count; j++) {
            status = list_file(census, files.names[j]);
        }
    }
    if (census->file_count > 1) {
        qsort(census->files, census->file_count, sizeof *census->files, compare_files);
    }
    return status;
}

static void mark_pinned(const struct hash *hash, void *census)
{
    for (struct stored *file = NULL; (file = census_find(census, hash, file));) {
        file->is_pinned = true;
    }
}

static void mark_used(const struct census *census, const struct hash *hash)
{
    for (struct stored *file = NULL; (file = census_find(census, hash, file));) {
        file->users++;
    }
}

static tc_status add_resident(struct census *census, const char *name, const struct member *member)
{
    struct resident resident = {.name = name, .member = *member};
    tc_status status = record_read_references(census->root, &member->record, &resident.references);
    if (status != TC_OK) {
        return status;
    }
    const struct stored *record = census_find(census, &member->record, NULL);
    resident.created.time = resident.references.created;
    resident.created.order = record ? record->written.tv_nsec : INT64_MAX;
    struct resident *residents =
        arena_grow(&census->arena, census->residents, census->resident_count, sizeof resident);
    if (!residents) {
        return fail_no_memory();
    }
    residents[census->resident_count++] = resident;
    census->residents = residents;
    return TC_OK;
}

static tc_status add_residents(struct census *census, const char *directory, struct state *state)
{
    tc_status status = state_read_latest(directory, IGNORE_INDEX, state);
    const char *name = arena_string(&census->arena, state->name);
    for (size_t i = 0; status == TC_OK && i < state->roster.count; i++) {
        status = add_resident(census, name, &state->roster.members[i]);
    }
    roster_free(&state->roster);
    return status == TC_OK ? arena_status(&census->arena) : status;
}

/* If the name changes as we read it, another collector may take the records from under us. */
static tc_status read_name(struct census *census, const char *directory)
{
    size_t first = census->resident_count;
    struct state state;
    tc_status status;
    do {
        census->resident_count = first;
        status = add_residents(census, directory, &state);
    } while (status == TC_ERROR_CORRUPT && state_is_outdated(directory, &state));
    /* Else a power cut could bring back the revision before, whose objects are about to go. */
    bool must_sync = status == TC_OK && census->is_sweeping && !state.is_indexed;
    return must_sync ? os_sync_directory(directory) : status;
}

tc_status census_mark(struct census *census)
{
    for (size_t i = 0; i < census->file_count; i++) {
        census->files[i].users = 0;
        census->files[i].is_pinned = false;
    }
    census->residents = NULL;
    census->resident_count = 0;

    /* Pins before names: a writer commits before it unpins, so we see one or the other. */
    struct directory names = {0};
    tc_status status = pins_visit(census->root, mark_pinned, census);
    if (status == TC_OK) {
        status = os_list_paths(census->root, "names", &census->arena, &names);
    }
    for (size_t i = 0; status == TC_OK && i < names.count; i++) {
        status = read_name(census, names.names[i]);
    }
    for (size_t i = 0; i < census->resident_count; i++) {
        const struct resident *resident = &census->residents[i];
        mark_used(census, &resident->member.record);
        mark_used(census, &resident->references.binary);
        mark_used(census, &resident->references.source);
    }
    if (status == TC_ERROR_CORRUPT) {
        error_prefix("gc deletes no object while a name is damaged, and 'tilecache verify "
                     "--repair' sets damage aside");
    }
    return status;
}
