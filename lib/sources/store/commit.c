#include "sources/store/commit.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "sources/store/commit_pins.h"
#include "sources/store/index.h"
#include "sources/store/root.h"

/* How often a number may be taken while we still cannot see its revision. */
enum { MAX_BLIND_ATTEMPTS = 100 };

static size_t count_absent(const struct variant_list *of, const struct variant_list *in)
{
    size_t count = 0;
    for (size_t i = 0; i < of->count; i++) {
        count += variant_list_find(in, &of->refs[i].id) == NULL;
    }
    return count;
}

static tc_status list_edits(const struct variant_list *before, const struct variant_list *after,
                            struct arena *arena, struct revision *revision)
{
    struct variant_edit *edits = arena_array(arena, before->count + after->count, sizeof *edits);
    if (!edits) {
        return fail_no_memory();
    }
    revision->edits = edits;
    for (size_t i = 0; i < before->count; i++) {
        if (!variant_list_find(after, &before->refs[i].id)) {
            edits[revision->edit_count++].ref.id = before->refs[i].id;
        }
    }
    for (size_t i = 0; i < after->count; i++) {
        const struct variant_ref *old = variant_list_find(before, &after->refs[i].id);
        if (!old || !hash_equal(&old->record, &after->refs[i].record)) {
            edits[revision->edit_count++].ref = after->refs[i];
        }
    }
    return TC_OK;
}

static tc_status make_revision(const struct draft *draft, struct arena *arena,
                               struct revision *revision)
{
    static const struct variant_list empty;
    const struct variant_list *current = &draft->current->variants;
    *revision = (struct revision){
        .name = draft->name,
        .info.number = draft->current->number + 1,
        .info.created = time(NULL),
        .info.action = draft->action,
        .info.added = count_absent(&draft->next, current),
        .info.removed = count_absent(current, &draft->next),
        .from = draft->from,
        .undo = draft->undo,
        .default_id = draft->next.default_id,
    };
    if (!draft->is_damaged) {
        revision->previous = draft->current->checksum;
    }
    TRY(variant_list_fingerprint(&draft->next, &revision->fingerprint));
    if (!draft->restores) {
        TRY(list_edits(draft->from == 0 ? &empty : current, &draft->next, arena, revision));
    }
    return TC_OK;
}

static tc_status changes_anything(const struct draft *draft, const struct revision *revision,
                                  bool *changes)
{
    struct hash fingerprint = {0};
    tc_status status = variant_list_fingerprint(&draft->current->variants, &fingerprint);
    *changes =
        draft->is_damaged || draft->restores || !hash_equal(&fingerprint, &revision->fingerprint);
    return status;
}

/* Whoever made the current revision may have died before it was safely on disk. */
static tc_status confirm_current(const struct draft *draft)
{
    return draft->current->number == 0 ? TC_OK : os_sync_directory(draft->directory);
}

static tc_status sync_objects(const char *root)
{
    char path[PATH_MAX];
    TRY(os_path(path, "%s/objects", root));
    return os_sync_directory(path);
}

/*
 * Likewise whoever made the marker or a directory. So the way to a revision and to its objects is
 * synced before it is linked. A name's first revision does that for the later ones.
 */
static tc_status confirm_directories(const struct draft *draft, bool has_new_objects)
{
    tc_status status = has_new_objects ? sync_objects(draft->root) : TC_OK;
    if (status != TC_OK || draft->current->number > 0) {
        return status;
    }
    status = os_make_directories(draft->directory);
    if (status == TC_OK) {
        status = os_sync_parent(draft->directory);
    }
    if (status == TC_OK) {
        status = os_sync_directory(draft->root);
    }
    if (status == TC_OK) {
        (void)os_sync_parent(draft->root); /* which we may have no right to read */
    }
    return status;
}

static tc_status claim(const struct draft *draft, struct revision *revision, bool *taken)
{
    struct commit_pins needed = {0};
    tc_status status = commit_pins_take(&needed, draft);
    if (status == TC_OK) {
        status = confirm_directories(draft, needed.count > 0);
    }
    if (status == TC_OK) {
        status = revision_claim(draft->root, draft->directory, revision, taken);
    }
    if (status == TC_OK && !*taken) {
        status = commit_pins_confirm(&needed, draft);
    }
    commit_pins_release(&needed);
    return status;
}

static tc_status publish(const struct draft *draft, int64_t *number, bool *taken)
{
    struct arena arena = {0};
    struct revision revision;
    bool changes = false;
    tc_status status = make_revision(draft, &arena, &revision);
    if (status == TC_OK) {
        status = changes_anything(draft, &revision, &changes);
    }
    if (status == TC_OK) {
        status = changes ? claim(draft, &revision, taken) : confirm_current(draft);
    }
    /* An index that is ahead of lost revisions would go on condemning the name. */
    if (status == TC_OK && draft->is_damaged && !*taken) {
        status = index_remove(draft->directory);
    }
    if (status == TC_OK && changes && !*taken) {
        struct state state = {revision.info.number, revision.checksum, .variants = draft->next};
        snprintf(state.name, sizeof state.name, "%s", draft->name);
        index_write(draft->root, draft->directory, &state);
        *number = state.number;
    }
    arena_free(&arena);
    return status;
}

static tc_status attempt(struct draft draft, const struct drafter *drafter, struct state *current,
                         int64_t *number, bool *taken)
{
    /* An index could hide damage to the revisions, which a mender is there to put right. */
    tc_status status =
        state_read_latest(draft.directory, drafter->repairs ? IGNORE_INDEX : USE_INDEX, current);
    if (status == TC_ERROR_CORRUPT && drafter->repairs) {
        variant_list_free(&current->variants);
        draft.is_damaged = true;
        status = TC_OK;
    }
    draft.current = current;
    draft.from = current->number;
    draft.undo = current->number;
    if (status == TC_OK) {
        status = drafter->fill(&draft, drafter->context);
    }
    if (status == TC_OK) {
        status = publish(&draft, number, taken);
    }
    /* What looks like damage may be the collection of a state that is no longer the latest. */
    if (status == TC_ERROR_CORRUPT && state_is_outdated(draft.directory, current)) {
        *taken = true;
        status = TC_OK;
    }
    variant_list_free(&draft.next);
    variant_list_free(&current->variants);
    return status;
}

tc_status commit_revision(const char *root, const char *name, const struct drafter *drafter,
                          int64_t *number)
{
    char directory[PATH_MAX];
    *number = 0;
    tc_status status = root_check_writable(root);
    if (status == TC_OK) {
        status = name_directory(root, name, directory);
    }
    const struct draft blank = {.root = root, .directory = directory, .name = name};
    int64_t seen = -1;
    int blind_attempts = 0;
    while (status == TC_OK) {
        struct state current;
        bool taken = false;
        status = attempt(blank, drafter, &current, number, &taken);
        if (status != TC_OK || !taken) {
            break;
        }
        blind_attempts = current.number > seen ? 0 : blind_attempts + 1;
        seen = current.number;
        if (blind_attempts == MAX_BLIND_ATTEMPTS) {
            status = fail(TC_ERROR_IO,
                          "revision %" PRId64 " in %s exists but cannot be read; try again when "
                          "the file system has caught up",
                          seen + 1, directory);
        }
    }
    return status;
}
