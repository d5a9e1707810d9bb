#include "sources/store/history.h"

#include <inttypes.h>

#include <tilecache/write.h>

#include "sources/store/commit.h"
#include "sources/store/root.h"

static tc_status visit_revision(const char *directory, int64_t number, tc_revision_visitor visit,
                                void *context)
{
    struct arena arena = {0};
    struct revision revision;
    tc_status status = revision_read(directory, number, &arena, &revision);
    /* A repair leaves the damaged file, and the revisions before it can still be restored. */
    if (status == TC_ERROR_CORRUPT) {
        revision.info = (tc_revision_info){.number = number, .action = "damaged"};
        status = TC_OK;
    }
    if (status == TC_OK) {
        status = visit(&revision.info, context);
    }
    arena_free(&arena);
    return status;
}

tc_status history_visit(const char *root, const char *name, tc_revision_visitor visit,
                        void *context, bool *found)
{
    char directory[PATH_MAX];
    struct arena arena = {0};
    struct revision_numbers numbers = {0};
    tc_status status = name_directory(root, name, directory);
    if (status == TC_OK) {
        status = revision_list(directory, &arena, &numbers);
    }
    *found = numbers.count > 0;
    for (size_t i = numbers.count; status == TC_OK && i > 0; i--) {
        status = visit_revision(directory, numbers.items[i - 1], visit, context);
    }
    arena_free(&arena);
    return status == TC_OK && !*found ? root_check_names(root) : status;
}

/* Where undoing revision `number` leads. A damaged one is taken for an ordinary change. */
static tc_status find_undo(const char *directory, int64_t number, int64_t *undo)
{
    if (number == 0) {
        *undo = NOTHING_TO_UNDO;
        return TC_OK;
    }
    struct arena arena = {0};
    struct revision revision;
    tc_status status = revision_read(directory, number, &arena, &revision);
    *undo = status == TC_OK ? revision.undo : number - 1;
    arena_free(&arena);
    return status == TC_ERROR_CORRUPT ? TC_OK : status;
}

static tc_status aim_at_previous(struct draft *draft)
{
    TRY(find_undo(draft->directory, draft->current->number, &draft->from));
    if (draft->from == NOTHING_TO_UNDO) {
        return fail(TC_ERROR_NO_MATCH, "'%s' has no change left to undo in %s", draft->name,
                    draft->root);
    }
    return find_undo(draft->directory, draft->from, &draft->undo);
}

static tc_status draft_rollback(struct draft *draft, void *context)
{
    int64_t to = *(const int64_t *)context;
    int64_t latest = draft->current->number;
    if (latest == 0) {
        return fail(TC_ERROR_NO_MATCH, "'%s' is not in %s, and only the first layer can be changed",
                    draft->name, draft->root);
    }
    if (to == TC_ROLLBACK_PREVIOUS) {
        TRY(aim_at_previous(draft));
    } else if (to < 0 || to > latest) {
        return fail(TC_ERROR_NO_MATCH,
                    "'%s' has no revision %" PRId64 " in %s; the latest is %" PRId64, draft->name,
                    to, draft->root, latest);
    } else {
        draft->from = to;
    }
    struct state restored;
    tc_status status = state_read_at(draft->directory, draft->from, &restored);
    draft->next = restored.variants;
    draft->action = "rollback";
    draft->restores = true;
    return status;
}

tc_status history_roll_back(const char *root, const char *name, int64_t to, int64_t *number)
{
    const struct drafter drafter = {draft_rollback, &to, .repairs = true};
    return commit_revision(root, name, &drafter, number);
}
