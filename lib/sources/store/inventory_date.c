/* Replays each name's revisions, to learn when each object was last part of a state. */
#include <stdlib.h>

#include "sources/store/inventory.h"
#include "sources/store/name.h"
#include "sources/store/revision.h"

/* What a name held at one revision. It is kept only while a later revision needs it. */
struct past_state {
    int64_t number;
    struct variant_list variants;
    int64_t last_use;
};

struct history {
    const char *directory;
    struct past_state *pasts; /* of revision 0, and then of each that has a file */
    size_t count;
};

/* The end of one revision. */
struct revision_end {
    const char *name;
    int64_t revision;
    struct moment moment;
};

static void retire(const struct object_inventory *inventory, const struct hash *hash,
                   const struct revision_end *ending)
{
    for (struct stored_file *file = NULL; (file = inventory_find(inventory, hash, file));) {
        if (!file->name || moment_compare(&file->retired, &ending->moment) < 0) {
            file->name = ending->name;
            file->revision = ending->revision;
            file->retired = ending->moment;
        }
    }
}

static tc_status retire_dropped(const struct object_inventory *inventory,
                                const struct variant_list *before, const struct variant_list *after,
                                const struct revision_end *ending)
{
    for (size_t i = 0; i < before->count; i++) {
        const struct hash *record = &before->refs[i].record;
        const struct variant_ref *kept = variant_list_find(after, &before->refs[i].id);
        if ((kept && hash_equal(&kept->record, record)) ||
            !inventory_find(inventory, record, NULL)) {
            continue;
        }
        struct references references;
        tc_status status = record_read_references(inventory->root, record, &references);
        if (status != TC_OK && status != TC_ERROR_CORRUPT) {
            return status;
        }
        retire(inventory, record, ending);
        retire(inventory, &references.binary, ending);
        retire(inventory, &references.source, ending);
    }
    return TC_OK;
}

static int compare_pasts(const void *a_pointer, const void *b_pointer)
{
    const struct past_state *a = a_pointer;
    const struct past_state *b = b_pointer;
    return (a->number > b->number) - (a->number < b->number);
}

/* A revision that is missing counts as empty. */
static struct past_state *find_past(const struct history *history, int64_t number)
{
    const struct past_state wanted = {.number = number};
    struct past_state *past =
        bsearch(&wanted, history->pasts, history->count, sizeof wanted, compare_pasts);
    return past ? past : &history->pasts[0];
}

/* Notes the last revision that follows or builds on each, so that none is replayed twice. */
static tc_status find_uses(const struct history *history)
{
    for (size_t i = 1; i < history->count; i++) {
        const int64_t number = history->pasts[i].number;
        struct arena arena = {0};
        struct revision revision;
        tc_status status = revision_read(history->directory, number, &arena, &revision);
        history->pasts[i - 1].last_use = number;
        if (status == TC_OK) {
            find_past(history, revision.from)->last_use = number;
        }
        arena_free(&arena);
        if (status != TC_OK && status != TC_ERROR_CORRUPT) {
            return status;
        }
    }
    return TC_OK;
}

static void forget_after(struct past_state *past, int64_t number)
{
    if (past->last_use == number) {
        variant_list_free(&past->variants);
    }
}

/* Works out what a revision held, and ends the one before it. A damaged one counts as empty. */
static tc_status step(struct object_inventory *inventory, const struct history *history,
                      size_t index, struct revision_end *ending)
{
    struct past_state *before = &history->pasts[index - 1];
    struct past_state *base = before;
    struct past_state *after = &history->pasts[index];
    struct arena arena = {0};
    struct revision revision;
    tc_status status = revision_read(history->directory, after->number, &arena, &revision);
    if (status == TC_OK) {
        ending->name = ending->name ? ending->name : arena_string(&inventory->arena, revision.name);
        if (revision.info.created > ending->moment.time) {
            ending->moment.time = revision.info.created;
        }
        base = find_past(history, revision.from);
        status = variant_list_apply(&base->variants, revision.edits, revision.edit_count,
                                    &after->variants);
    }
    ending->revision = before->number;
    ending->moment.order = ++inventory->revisions_seen;
    if (status == TC_OK || status == TC_ERROR_CORRUPT) {
        status = retire_dropped(inventory, &before->variants, &after->variants, ending);
    }
    forget_after(before, after->number);
    forget_after(base, after->number);
    arena_free(&arena);
    return status;
}

static tc_status start_history(const char *directory, struct arena *arena, struct history *history)
{
    struct revision_numbers numbers;
    TRY(revision_list(directory, arena, &numbers));
    struct past_state *pasts = arena_array(arena, numbers.count + 1, sizeof *pasts);
    if (!pasts) {
        return fail_no_memory();
    }
    for (size_t i = 0; i < numbers.count; i++) {
        pasts[i + 1].number = numbers.items[i];
    }
    *history = (struct history){directory, pasts, numbers.count + 1};
    return find_uses(history);
}

static tc_status date_name(struct object_inventory *inventory, const char *directory)
{
    struct arena arena = {0};
    struct history history = {0};
    struct revision_end ending = {0};
    tc_status status = start_history(directory, &arena, &history);
    for (size_t i = 1; status == TC_OK && i < history.count; i++) {
        status = step(inventory, &history, i, &ending);
    }
    for (size_t i = 0; i < history.count; i++) {
        variant_list_free(&history.pasts[i].variants);
    }
    arena_free(&arena);
    return status;
}

tc_status inventory_date(struct object_inventory *inventory)
{
    struct directory names;
    TRY(name_list_directories(inventory->root, &inventory->arena, &names));
    for (size_t i = 0; i < names.count; i++) {
        TRY(date_name(inventory, names.names[i]));
    }
    return arena_status(&inventory->arena);
}
