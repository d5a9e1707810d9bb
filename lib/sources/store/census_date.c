/* Replays each name's revisions, to learn when each object was last part of a state. */
#include <stdlib.h>

#include "sources/store/census.h"
#include "sources/store/revision.h"

/* What a name held at one revision. It is kept only while a later revision needs it. */
struct past {
    struct roster roster;
    int64_t last_use;
};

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

/* Notes the last revision that follows or builds on each, so that none is replayed twice. */
static tc_status find_uses(const char *directory, int64_t latest, struct past *pasts)
{
    for (int64_t number = 1; number <= latest; number++) {
        struct arena arena = {0};
        struct revision revision;
        tc_status status = revision_read(directory, number, &arena, &revision);
        pasts[number - 1].last_use = number;
        if (status == TC_OK) {
            pasts[revision.from].last_use = number;
        }
        arena_free(&arena);
        if (status != TC_OK && status != TC_ERROR_CORRUPT) {
            return status;
        }
    }
    return TC_OK;
}

static void forget_after(struct past *past, int64_t number)
{
    if (past->last_use == number) {
        roster_free(&past->roster);
    }
}

/* Works out the roster that follows the one that is ending. A damaged one counts as empty. */
static tc_status step(struct census *census, const char *directory, struct past *pasts,
                      struct ending *ending)
{
    const int64_t number = ending->revision + 1;
    struct past *before = &pasts[number - 1];
    struct past *base = before;
    struct roster *after = &pasts[number].roster;
    struct arena arena = {0};
    struct revision revision;
    tc_status status = revision_read(directory, number, &arena, &revision);
    if (status == TC_OK) {
        ending->name = ending->name ? ending->name : arena_string(&census->arena, revision.name);
        if (revision.info.created > ending->moment.time) {
            ending->moment.time = revision.info.created;
        }
        base = &pasts[revision.from];
        status = roster_apply(&base->roster, revision.edits, revision.edit_count, after);
    }
    ending->moment.order = ++census->revisions_seen;
    if (status == TC_OK || status == TC_ERROR_CORRUPT) {
        status = retire_dropped(census, &before->roster, after, ending);
    }
    forget_after(before, number);
    forget_after(base, number);
    arena_free(&arena);
    return status;
}

static tc_status date_name(struct census *census, const char *directory)
{
    int64_t latest;
    tc_status status = revision_find_latest(directory, &latest);
    if (status != TC_OK) {
        return status;
    }
    struct past *pasts = calloc((size_t)latest + 1, sizeof *pasts);
    if (!pasts) {
        return fail_no_memory();
    }
    status = find_uses(directory, latest, pasts);
    for (struct ending ending = {0}; status == TC_OK && ending.revision < latest;
         ending.revision++) {
        status = step(census, directory, pasts, &ending);
    }
    for (int64_t number = 0; number <= latest; number++) {
        roster_free(&pasts[number].roster);
    }
    free(pasts);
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
