/* A cache of ours as a source of entries. */
#include "sources/source.h"
#include "sources/store/record.h"
#include "sources/store/root.h"
#include "sources/store/state.h"

/* Leaves `set` NULL if the name holds nothing. */
static tc_status read_variant_set(const struct source *source, const char *directory,
                                  const struct search *search, struct variant_set **set)
{
    struct state state;
    *set = NULL;
    tc_status status =
        state_read_latest(directory, search->is_thorough ? IGNORE_INDEX : USE_INDEX, &state);
    if (status == TC_OK && state.number > 0) {
        status = state_check_belongs(source->path, directory, &state);
    }
    if (status == TC_OK && state.variants.count > 0) {
        status = variant_set_new(source, state.name, &state.variants, set);
    }
    variant_list_free(&state.variants);
    if (*set) {
        (*set)->is_filed = true;
        (*set)->revision = state.number;
    }
    return status;
}

static tc_status search_directory(const struct source *source, const char *directory,
                                  struct search *search)
{
    struct variant_set *set;
    tc_status status = read_variant_set(source, directory, search, &set);
    if (status == TC_OK && !set && search->name && !source->was_vacant) {
        status = root_check_present(source->path);
    }
    const char *subject = search->name ? search->name : directory;
    if (status != TC_OK) {
        return search_pass_over(search, subject, status);
    }
    return set ? search_offer(search, set, subject) : TC_OK;
}

static tc_status search_every_name(const struct source *source, struct search *search)
{
    struct arena arena = {0};
    struct directory names;
    tc_status status = os_list_paths(source->path, "names", &arena, &names);
    for (size_t i = 0; status == TC_OK && i < names.count; i++) {
        status = search_directory(source, names.names[i], search);
    }
    arena_free(&arena);
    return status;
}

static tc_status search_store(const struct source *source, struct search *search)
{
    enum root_kind kind = ROOT_OURS;
    tc_status status = source->was_vacant ? root_examine(source->path, &kind) : TC_OK;
    if (status != TC_OK || kind == ROOT_VACANT) {
        return status;
    }
    if (kind == ROOT_FOREIGN) {
        return producer_source.search(source, search);
    }
    /* From now on an empty directory means that the cache has gone. */
    if (source->was_vacant) {
        ((struct source *)source)->was_vacant = false;
    }
    if (!search->name) {
        return search_every_name(source, search);
    }
    char directory[PATH_MAX];
    status = name_directory(source->path, search->name, directory);
    return status == TC_OK ? search_directory(source, directory, search) : status;
}

static tc_status read_entry(const struct source *source, const struct variant_ref *ref,
                            tc_entry **entry)
{
    return record_read(source->path, ref, entry);
}

const struct source_type store_source = {
    .is_ours = true,
    .search = search_store,
    .read_entry = read_entry,
};
