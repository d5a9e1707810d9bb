#include "sources/store/repair.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/abi.h"
#include "base/aside.h"
#include "sources/store/commit.h"
#include "sources/store/index.h"
#include "sources/store/objects.h"
#include "sources/store/record.h"

/* The repair of one name. What an attempt finds is reported only if it is committed. */
struct repair {
    const char *root;
    struct arena arena;
    tc_repair_item *items;
    size_t count;
};

static tc_status note(struct repair *repair, tc_repair_item item)
{
    tc_repair_item *items = arena_grow(&repair->arena, repair->items, repair->count, sizeof item);
    if (!items) {
        return fail_no_memory();
    }
    items[repair->count++] = item;
    repair->items = items;
    return arena_status(&repair->arena);
}

static tc_status check_object(const char *root, const struct hash *hash)
{
    struct bytes bytes;
    tc_status status = object_read(root, hash, MAX_BINARY_SIZE, &bytes);
    free(bytes.data);
    return status;
}

static tc_status keep(struct repair *repair, const char *path, const char *name, const char **kept)
{
    char place[PATH_MAX];
    char directory[PATH_MAX];
    TRY(os_path(place, "%s/" DAMAGED_DIRECTORY "/%s", repair->root, name));
    os_parent(place, directory);
    TRY(os_make_directories(directory));
    TRY(os_rename(path, place));
    *kept = arena_string(&repair->arena, place);
    return TC_OK;
}

/* Moves a damaged object out of reach of a rollback. One that is missing leaves nothing to keep. */
static tc_status keep_if_damaged(struct repair *repair, const struct hash *hash, const char **kept)
{
    tc_status status = hash_is_zero(hash) ? TC_OK : check_object(repair->root, hash);
    if (status != TC_ERROR_CORRUPT) {
        return status;
    }
    /* A writer may have repaired it since, so judge it again where no writer can replace it. */
    char path[PATH_MAX];
    char moved[PATH_MAX];
    struct bytes bytes = {0};
    status = object_path(repair->root, hash, path);
    if (status == TC_OK) {
        status = aside_move(path, moved);
    }
    if (status == TC_OK) {
        status = os_read_file(moved, SIZE_MAX, &bytes);
    }
    if (status == TC_OK) {
        struct hash actual = hash_of(bytes.data, bytes.size);
        status = hash_equal(&actual, hash) ? os_rename(moved, path)
                                           : keep(repair, moved, basename(path), kept);
    }
    free(bytes.data);
    return os_is_absence(status) ? TC_OK : status;
}

static tc_status check_ref(const char *root, const struct variant_ref *ref,
                           struct references *references)
{
    tc_entry *entry;
    *references = (struct references){0};
    tc_status status = record_read(root, ref, &entry);
    entry_free(entry);
    if (status == TC_OK || status == TC_ERROR_UNSUPPORTED) {
        status = record_read_references(root, &ref->record, references);
    }
    if (status == TC_OK) {
        status = check_object(root, &references->binary);
    }
    if (status == TC_OK && !hash_is_zero(&references->source)) {
        status = check_object(root, &references->source);
    }
    return status;
}

static tc_status set_aside(struct repair *repair, const struct variant_ref *ref,
                           const struct references *references)
{
    char id[HASH_TEXT_SIZE];
    hash_format(&ref->id, id);
    tc_repair_item item = {.id = arena_string(&repair->arena, id),
                           .action = "set aside",
                           .problem = arena_string(&repair->arena, tc_last_error())};
    const struct hash *parts[] = {&references->source, &references->binary, &ref->record};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        TRY(keep_if_damaged(repair, parts[i], &item.kept));
    }
    return note(repair, item);
}

static tc_status keep_sound_refs(struct repair *repair, const struct variant_list *variants,
                                 struct variant_list *sound)
{
    tc_status status = variant_list_reserve(sound, variants->count);
    for (size_t i = 0; status == TC_OK && i < variants->count; i++) {
        struct references references;
        status = check_ref(repair->root, &variants->refs[i], &references);
        if (status == TC_OK) {
            sound->refs[sound->count++] = variants->refs[i];
        } else if (status == TC_ERROR_CORRUPT) {
            status = set_aside(repair, &variants->refs[i], &references);
        }
    }
    if (variant_list_find(sound, &variants->default_id)) {
        sound->default_id = variants->default_id;
    }
    return status;
}

/*
 * Only the index can say what damaged revisions held. Without it the name is emptied, since an
 * older revision may hold the very code that was replaced.
 */
static tc_status recover_state(struct repair *repair, const struct draft *draft,
                               struct state *state)
{
    tc_repair_item item = {.action = "restored from its index",
                           .problem = arena_string(&repair->arena, tc_last_error())};
    TRY(index_read(draft->directory, state));
    if (state->number >= draft->current->number && strcmp(state->name, draft->name) == 0) {
        return note(repair, item);
    }
    variant_list_free(&state->variants);
    tc_status status = state_read_latest(draft->directory, USE_INDEX, state);
    if (status == TC_ERROR_CORRUPT) {
        variant_list_free(&state->variants);
        item.action = "emptied";
        status = TC_OK;
    }
    return status == TC_OK ? note(repair, item) : status;
}

static tc_status draft_repair(struct draft *draft, void *context)
{
    struct repair *repair = context;
    repair->items = NULL;
    repair->count = 0;
    draft->action = "repair";
    if (!draft->is_damaged) {
        return keep_sound_refs(repair, &draft->current->variants, &draft->next);
    }
    struct state recovered = {0};
    draft->from = 0;
    tc_status status = recover_state(repair, draft, &recovered);
    if (status == TC_OK) {
        status = keep_sound_refs(repair, &recovered.variants, &draft->next);
    }
    variant_list_free(&recovered.variants);
    return status;
}

/* From the newest revision that can be read, or else the index. Empty if there is no name here. */
static tc_status find_name(const char *root, const char *directory, struct state *state)
{
    struct arena listing = {0};
    struct revision_numbers numbers;
    tc_status status = revision_list(directory, &listing, &numbers);
    for (size_t i = numbers.count; status == TC_OK && i > 0 && !state->name[0]; i--) {
        struct arena arena = {0};
        struct revision revision;
        status = revision_read(directory, numbers.items[i - 1], &arena, &revision);
        if (status == TC_OK) {
            snprintf(state->name, sizeof state->name, "%s", revision.name);
        }
        status = error_is_transient(status) ? status : TC_OK;
        arena_free(&arena);
    }
    arena_free(&listing);
    if (status == TC_OK && !state->name[0]) {
        status = index_read(directory, state);
    }
    if (status != TC_OK) {
        return status;
    }
    if (state->name[0]) {
        variant_list_free(&state->variants);
        return state_check_belongs(root, directory, state);
    }
    return numbers.count == 0 ? TC_OK
                              : fail(TC_ERROR_CORRUPT,
                                     "nothing in %s can be read; add the name's entries again with "
                                     "--replace, or move that directory out of the cache",
                                     directory);
}

static tc_status rebuild_index(const char *root, const char *directory)
{
    struct state state;
    tc_status status = state_read_latest(directory, IGNORE_INDEX, &state);
    if (status == TC_OK && state.number > 0) {
        index_write(root, directory, &state);
    }
    variant_list_free(&state.variants);
    return status;
}

static tc_status repair_name(const char *root, const char *directory, tc_repair_visitor visit,
                             void *context)
{
    struct state named = {0};
    tc_status status = find_name(root, directory, &named);
    if (status != TC_OK || !named.name[0]) {
        return status;
    }
    struct repair repair = {.root = root};
    const struct drafter drafter = {draft_repair, &repair, .repairs = true};
    int64_t revision;
    status = commit_revision(root, named.name, &drafter, &revision);
    for (size_t i = 0; status == TC_OK && visit && i < repair.count; i++) {
        repair.items[i].name = named.name;
        repair.items[i].revision = revision;
        visit(&repair.items[i], context);
    }
    arena_free(&repair.arena);
    return status == TC_OK ? rebuild_index(root, directory) : status;
}

tc_status repair_cache(const char *root, tc_repair_visitor visit, void *context)
{
    struct arena arena = {0};
    struct directory names = {0};
    struct kept_error first_failure = {0};
    tc_status listed = name_list_directories(root, &arena, &names);
    for (size_t i = 0; listed == TC_OK && i < names.count; i++) {
        error_keep_first(&first_failure, repair_name(root, names.names[i], visit, context));
    }
    arena_free(&arena);
    return listed == TC_OK ? error_restore(&first_failure) : listed;
}
