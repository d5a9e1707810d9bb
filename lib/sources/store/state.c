#include "sources/store/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sources/store/index.h"
#include "sources/store/revision.h"

#define REMEDY "; roll the name back, or add its entries again with --replace"

struct edit_list {
    struct arena arena;
    struct variant_edit *edits;
    size_t edit_count;
};

static tc_status collect_edits(struct edit_list *pending, const struct revision *revision)
{
    for (size_t i = 0; i < revision->edit_count; i++) {
        struct variant_edit *edits =
            arena_grow(&pending->arena, pending->edits, pending->edit_count, sizeof *edits);
        if (!edits) {
            return fail_no_memory();
        }
        edits[pending->edit_count++] = revision->edits[i];
        pending->edits = edits;
    }
    return TC_OK;
}

static tc_status fail_two_histories(const char *directory, int64_t number)
{
    return fail(TC_ERROR_CORRUPT,
                "revision %" PRId64 " in %s does not follow from those before it, as happens when "
                "two caches are copied over each other",
                number, directory);
}

static tc_status check_fingerprint(const char *directory, const struct revision *revision,
                                   const struct variant_list *variants)
{
    struct hash fingerprint;
    TRY(variant_list_fingerprint(variants, &fingerprint));
    return hash_equal(&fingerprint, &revision->fingerprint)
               ? TC_OK
               : fail_two_histories(directory, revision->info.number);
}

/* All that is kept of a revision, to compare it with its neighbour. */
struct link {
    int64_t created;
    bool names_previous;
    struct hash previous;
    struct hash checksum;
};

static tc_status read_link(const char *directory, int64_t number, struct link *link)
{
    struct arena arena = {0};
    struct revision revision;
    tc_status status = revision_read(directory, number, &arena, &revision);
    *link = (struct link){revision.info.created, revision.names_previous, revision.previous,
                          revision.checksum};
    arena_free(&arena);
    return status;
}

/*
 * A revision that release 0.1 wrote has only its date to go by, and clocks can differ. So that
 * counts only if the index has stopped at the earlier revision too, and a later release wrote that.
 */
static bool follows(const struct link *later, const struct link *earlier, bool earlier_is_indexed)
{
    if (later->names_previous) {
        return hash_equal(&later->previous, &earlier->checksum);
    }
    return !earlier_is_indexed || !earlier->names_previous || later->created >= earlier->created;
}

/*
 * Checks that the revisions from `first` to `latest` are of one history. It stops at damage, which
 * matters only if the state is built on it, and at a revision that repaired damage. But a repair
 * removes the index, so an index from before it has been copied here since.
 */
static tc_status check_history(const char *directory, int64_t first, int64_t latest,
                               int64_t indexed)
{
    struct link later;
    tc_status status = first < latest ? read_link(directory, latest, &later) : TC_OK;
    for (int64_t number = latest; status == TC_OK && number > first; number--) {
        bool is_repair = later.names_previous && hash_is_zero(&later.previous);
        if (is_repair && (indexed == 0 || indexed >= number)) {
            break;
        }
        struct link earlier;
        status = read_link(directory, number - 1, &earlier);
        if (status == TC_OK && !follows(&later, &earlier, number - 1 == indexed)) {
            tc_status failure = fail_two_histories(directory, number);
            error_append(
                "; copy a cache only into an empty directory, and repair this one by adding "
                "the name's entries again with --replace");
            return failure;
        }
        later = earlier;
    }
    return error_is_transient(status) ? status : TC_OK;
}

/* Follows the revisions back from `state->number`, to the empty name or to `known`. */
static tc_status replay_onto(const char *directory, const struct state *known, struct state *state)
{
    static const struct variant_list empty;
    struct edit_list pending = {0};
    struct revision newest;
    tc_status status = revision_read(directory, state->number, &pending.arena, &newest);
    struct revision revision = newest;
    while (status == TC_OK) {
        status = collect_edits(&pending, &revision);
        if (status != TC_OK || revision.from == 0 || revision.from == known->number) {
            break;
        }
        status = revision_read(directory, revision.from, &pending.arena, &revision);
    }
    if (status == TC_OK) {
        const struct variant_list *start = revision.from == 0 ? &empty : &known->variants;
        status = variant_list_apply(start, pending.edits, pending.edit_count, &state->variants);
    }
    if (status == TC_OK) {
        state->variants.default_id = newest.default_id;
        state->checksum = newest.checksum;
        snprintf(state->name, sizeof state->name, "%s", newest.name);
        status = check_fingerprint(directory, &newest, &state->variants);
    }
    if (status == TC_ERROR_CORRUPT) {
        error_append(REMEDY);
    }
    arena_free(&pending.arena);
    return status;
}

tc_status state_read_at(const char *directory, int64_t number, struct state *state)
{
    static const struct state nothing;
    *state = (struct state){.number = number};
    return number == 0 ? TC_OK : replay_onto(directory, &nothing, state);
}

/* Gives 0 if the index is not of this name's revisions. */
static tc_status probe_past(const char *directory, const struct state *indexed, int64_t *latest)
{
    bool exists;
    struct hash checksum;
    *latest = 0;
    tc_status status = revision_peek(directory, indexed->number, &exists, &checksum);
    if (status != TC_OK || !hash_equal(&checksum, &indexed->checksum)) {
        return status;
    }
    for (int64_t number = indexed->number; status == TC_OK && exists; number++) {
        *latest = number;
        status = revision_peek(directory, number + 1, &exists, &checksum);
    }
    return status;
}

/* An index is written after its revision, so one that is ahead shows that revisions were lost. */
static tc_status fail_lost(const char *directory, int64_t number)
{
    return fail(TC_ERROR_CORRUPT,
                "revision %" PRId64 " in %s is missing, and those before it may hold code that was "
                "replaced; restore the file, or run `tilecache verify --repair`",
                number, directory);
}

tc_status state_check_belongs(const char *root, const char *directory, const struct state *state)
{
    char expected[PATH_MAX];
    TRY(name_directory(root, state->name, expected));
    if (strcmp(expected, directory) != 0) {
        return fail(TC_ERROR_CORRUPT, "%s holds the revisions of '%s'; move it back to %s",
                    directory, state->name, expected);
    }
    return TC_OK;
}

bool state_is_outdated(const char *directory, const struct state *state)
{
    struct kept_error kept;
    int64_t latest;
    error_keep(&kept, TC_OK);
    bool is_outdated = revision_find_latest(directory, &latest) == TC_OK && latest > state->number;
    error_restore_text(&kept);
    return is_outdated;
}

tc_status state_read_latest(const char *directory, enum index_use index_use, struct state *state)
{
    struct state indexed = {0};
    int64_t latest = 0;
    *state = (struct state){0};
    tc_status status = index_read(directory, &indexed);
    if (indexed.number > 0 && index_use == USE_INDEX) {
        status = probe_past(directory, &indexed, &latest);
    }
    if (status == TC_OK && latest != 0 && latest == indexed.number) {
        *state = indexed;
        state->is_indexed = true;
        return TC_OK;
    }
    int64_t committed = indexed.number;
    if (status == TC_OK && latest == 0) {
        indexed.number = 0;
        status = revision_find_latest(directory, &latest);
    }
    state->number = latest;
    if (status == TC_OK && latest < committed) {
        status = fail_lost(directory, committed);
    }
    if (status == TC_OK && latest != 0) {
        status =
            check_history(directory, indexed.number > 0 ? indexed.number : 1, latest, committed);
    }
    if (status == TC_OK && latest != 0) {
        status = replay_onto(directory, &indexed, state);
        state->is_indexed = hash_equal(&state->checksum, &indexed.checksum);
    }
    variant_list_free(&indexed.variants);
    return status;
}
