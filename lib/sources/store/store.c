#include "sources/store/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/permissions.h"
#include "sources/store/objects.h"
#include "sources/store/record.h"
#include "sources/store/revision.h"
#include "sources/store/root.h"
#include "sources/store/seen_revisions.h"
#include "sources/store/state.h"

enum { PART_NAMES, PART_OBJECTS, PART_COUNT };

/* A cache's first writer makes these, and nothing removes them. */
static const char *const parts[PART_COUNT] = {[PART_NAMES] = "names", [PART_OBJECTS] = "objects"};

struct store {
    atomic_bool has_had_part[PART_COUNT];
    atomic_bool has_had_a_name;
    struct seen_revisions seen;

    /* The last name whose files passed, so that loading its variants lists them only once. */
    _Atomic(uint64_t) permitted_name;
};

static tc_status check_parts(const struct source *source)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        bool was_there = source->store->has_had_part[i];
        bool is_there;
        TRY(root_has_child(source->path, parts[i], &is_there));
        if (is_there) {
            source->store->has_had_part[i] = true;
        } else if (was_there) {
            return fail(TC_ERROR_IO, "%s/%s has gone since the cache was opened; put it back",
                        source->path, parts[i]);
        }
    }
    return TC_OK;
}

static tc_status check_whole(struct source *source, const struct source *earlier)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (earlier->store->has_had_part[i]) {
            source->store->has_had_part[i] = true;
        }
    }
    source->store->permitted_name = 0;
    return check_parts(source);
}

/* A cache that has gone must not pass for one that lacks what is sought. */
static tc_status check_present(const struct source *source)
{
    struct stat marker;
    TRY(root_find_marker(source->path, &marker));
    return check_parts(source);
}

static tc_status read_state(const struct source *source, const char *directory,
                            const struct search *search, struct state *state)
{
    struct seen_revision before = seen_revision_of(&source->store->seen, directory);
    TRY(state_read_latest(directory, search->is_thorough ? IGNORE_INDEX : USE_INDEX, state));
    if (state->number > 0) {
        TRY(state_check_belongs(source->path, directory, state));
    } else if (search->name) {
        TRY(check_present(source));
        TRY(source->store->has_had_part[PART_NAMES] ? TC_OK : root_check_names(source->path));
    }
    return seen_revisions_note(&source->store->seen, directory, before, state->number);
}

static tc_status search_directory(struct source *source, const char *directory,
                                  struct search *search)
{
    struct state state;
    struct variant_set *set = NULL;
    tc_status status = read_state(source, directory, search, &state);
    if (status == TC_OK && state.variants.count > 0) {
        status = variant_set_new(source, state.name, &state.variants, &set);
    }
    variant_list_free(&state.variants);
    const char *subject = search->name ? search->name : directory;
    if (!set) {
        return status == TC_OK ? TC_OK : search_pass_over(search, subject, status);
    }
    set->is_filed = true;
    set->revision = state.number;
    return search_offer(search, set, subject);
}

static tc_status search_every_name(struct source *source, struct search *search)
{
    struct arena arena = {0};
    struct directory names;
    TRY(check_parts(source));
    tc_status status = name_list_directories(source->path, &arena, &names);
    if (status == TC_OK && names.count == 0) {
        status = check_present(source);
    }
    for (size_t i = 0; status == TC_OK && i < names.count; i++) {
        status = search_directory(source, names.names[i], search);
    }
    arena_free(&arena);
    return status;
}

static tc_status search_store(struct source *source, struct search *search)
{
    if (!search->name) {
        return search_every_name(source, search);
    }
    char directory[PATH_MAX];
    TRY(name_directory(source->path, search->name, directory));
    return search_directory(source, directory, search);
}

static tc_status read_entry(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry)
{
    return record_read(source->path, ref, entry);
}

static tc_status locate(const struct source *source, struct artifact *artifact, char path[PATH_MAX])
{
    artifact->path = path;
    artifact->packed = (struct packing){0};
    return object_path(source->path, &artifact->hash, path);
}

static tc_status check_name_permissions(const char *root, const char *directory)
{
    struct arena arena = {0};
    struct revision_numbers numbers = {0};
    char path[PATH_MAX];
    TRY(permissions_check_if_there(directory, root));
    TRY(os_path(path, "%s/index", directory));
    TRY(permissions_check_if_there(path, directory));
    tc_status status = revision_list(directory, &arena, &numbers);
    for (size_t i = 0; status == TC_OK && i < numbers.count; i++) {
        status = revision_path(directory, numbers.items[i], path);
        if (status == TC_OK) {
            status = permissions_check_if_there(path, directory);
        }
    }
    arena_free(&arena);
    return status;
}

static tc_status check_permissions(struct source *source, const char *name,
                                   const struct hash *record)
{
    char path[PATH_MAX];
    if (record) {
        TRY(object_path(source->path, record, path));
        TRY(permissions_check_if_there(path, source->path));
    }
    const struct hash hash = hash_of(name, strlen(name));
    uint64_t key;
    memcpy(&key, &hash, sizeof key);
    if (source->store->permitted_name != key) {
        TRY(name_directory(source->path, name, path));
        TRY(check_name_permissions(source->path, path));
        source->store->permitted_name = key;
    }
    return TC_OK;
}

static void close_store(struct source *source)
{
    seen_revisions_free(&source->store->seen);
    free(source->store);
}

static const struct source_type store_source = {
    .is_ours = true,
    .search = search_store,
    .read_entry = read_entry,
    .locate = locate,
    .check_whole = check_whole,
    .check_permissions = check_permissions,
    .close = close_store,
};

tc_status store_open(struct source *source)
{
    source->store = malloc(sizeof *source->store);
    if (!source->store) {
        return fail_no_memory();
    }
    *source->store = (struct store){.seen.lock = PTHREAD_MUTEX_INITIALIZER};
    source->type = &store_source;
    return check_parts(source);
}

tc_status store_has_revision(const struct source *source, const char *name, bool *has_one)
{
    char directory[PATH_MAX];
    int64_t latest = 0;
    TRY(name_directory(source->path, name, directory));
    TRY(revision_find_latest(directory, &latest));
    *has_one = latest > 0;
    return TC_OK;
}

tc_status store_has_any_name(const struct source *source, bool *has_one)
{
    struct arena arena = {0};
    struct directory names = {0};
    tc_status status =
        source->store->has_had_a_name ? TC_OK : name_list_directories(source->path, &arena, &names);
    for (size_t i = 0; status == TC_OK && i < names.count && !source->store->has_had_a_name; i++) {
        int64_t latest = 0;
        status = revision_find_latest(names.names[i], &latest);
        if (latest > 0) {
            source->store->has_had_a_name = true;
        }
    }
    arena_free(&arena);
    *has_one = source->store->has_had_a_name;
    return status;
}
