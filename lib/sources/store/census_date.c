/* Replays each name's revisions, to learn when each object was last part of a state. */
#include "sources/store/census.h"
#include "sources/store/revision.h"
#include "sources/store/state.h"

/* The end of one revision. */
struct ending {
    const char *name;
    int64_t revision;
    struct moment moment;
};

static void retire(const struct census *census, const struct hash *hash,
                   const struct ending *ending)
{
    for (struct stored *file = NULL; (file = census_find(census, hash, file));) {
        if (!file->name || moment_compare(&file->retired, &ending->moment) < 0) {
            file->name = ending->name;
            file->revision = ending->revision;
            file->retired = ending->moment;
        }
    }
}

static tc_status retire_dropped(const struct census *census, const struct roster *before,
                                const struct roster *after, const struct ending *ending)
{
    for (size_t i = 0; i < before->count; i++) {
        const struct hash *record = &before->members[i].record;
        const struct member *kept = roster_find(after, &before->members[i].id);
        if ((kept && hash_equal(&kept->record, record)) || !census_find(census, record, NULL)) {
            continue;
        }
        struct references references;
        tc_status status = record_read_references(census->root, record, &references);
        if (status != TC_OK && status != TC_ERROR_CORRUPT) {
            return status;
        }
        retire(census, record, ending);
        retire(census, &references.binary, ending);
        retire(census, &references.source, ending);
    }
    return TC_OK;
}

static tc_status apply(const char *directory, const struct revision *revision,
                       const struct roster *before, struct roster *after)
{
    if (revision->from == revision->info.number - 1) {
        return roster_apply(before, revision->edits, revision->edit_count, after);
    }
    struct state state;
    tc_status status = state_read_at(directory, revision->info.number, &state);
    *after = state.roster;
    return status;
}

/* Takes `roster` on to the next revision. A damaged one counts as empty. */
static tc_status step(struct census *census, const char *directory, struct roster *roster,
                      struct ending *ending)
{
    struct arena arena = {0};
    struct revision revision;
    struct roster next = {0};
    tc_status status = revision_read(directory, ending->revision + 1, &arena, &revision);
    if (status == TC_OK) {
        ending->name = ending->name ? ending->name : arena_string(&census->arena, revision.name);
        if (revision.info.created > ending->moment.time) {
            ending->moment.time = revision.info.created;
        }
        status = apply(directory, &revision, roster, &next);
    }
    ending->moment.order = ++census->revisions_seen;
    if (status == TC_OK || status == TC_ERROR_CORRUPT) {
        status = retire_dropped(census, roster, &next, ending);
    }
    roster_free(roster);
    *roster = next;
    arena_free(&arena);
    return status;
}

static tc_status date_name(struct census *census, const char *directory)
{
    struct roster roster = {0};
    struct ending ending = {0};
    int64_t latest;
    tc_status status = revision_find_latest(directory, &latest);
    for (; status == TC_OK && ending.revision < latest; ending.revision++) {
        status = step(census, directory, &roster, &ending);
    }
    roster_free(&roster);
    return status;
}

tc_status census_date(struct census *census)
{
    struct directory names;
    tc_status status = os_list_paths(census->root, "names", &census->arena, &names);
    for (size_t i = 0; status == TC_OK && i < names.count; i++) {
        status = date_name(census, names.names[i]);
    }
    return status == TC_OK ? arena_status(&census->arena) : status;
}
