/* Beginning, editing and committing a change. change_add.c puts kernels into one. */
#include "write/change.h"

#include <string.h>

#include "base/json.h"
#include "base/paths.h"
#include "base/sized.h"
#include "sources/store/history.h"
#include "sources/store/name.h"
#include "sources/store/root.h"

static tc_status find_root(const char *path, const char *name, char root[PATH_MAX])
{
    TRY(name_check(name));
    TRY(path_for_writing(path, root));
    return root_check_writable(root);
}

tc_status tc_begin_change(const char *path, const char *name, tc_write_mode mode,
                          tc_change **change)
{
    if (!change) {
        return fail(TC_ERROR_ARGUMENT, "tc_begin_change: the place for the change is NULL");
    }
    *change = NULL;
    if ((unsigned)mode > TC_WRITE_REPLACE) {
        return fail(TC_ERROR_ARGUMENT, "tc_begin_change: %d is no tc_write_mode", (int)mode);
    }
    char root[PATH_MAX];
    TRY(find_root(path, name, root));
    struct arena arena = {0};
    struct proposal proposal = {arena_string(&arena, root), arena_string(&arena, name),
                                .mode = mode};
    tc_change *made = arena_array(&arena, 1, sizeof *made);
    if (!made || arena.failed) {
        arena_free(&arena);
        return fail_no_memory();
    }
    made->proposal = proposal;
    made->proposal.arena = arena;
    *change = made;
    return TC_OK;
}

void tc_free_change(tc_change *change)
{
    if (change) {
        json_decref(change->imports);
        proposal_free(&change->proposal);
    }
}

static tc_status find_item(tc_change *change, const char *id, struct proposed **item)
{
    struct hash hash;
    if (!change || !id) {
        return fail(TC_ERROR_ARGUMENT, "the change or the id is NULL");
    }
    if (!hash_parse(id, &hash) || hash_is_zero(&hash)) {
        return fail(TC_ERROR_ARGUMENT, "'%s' is not a whole id, which has %d hex digits", id,
                    HASH_DIGITS);
    }
    return proposal_item(&change->proposal, &hash, item);
}

tc_status tc_change_remove(tc_change *change, const char *id)
{
    struct proposed *item;
    TRY(find_item(change, id, &item));
    item->is_removed = true;
    return TC_OK;
}

tc_status tc_change_set_default(tc_change *change, const char *id)
{
    struct proposed *item;
    TRY(find_item(change, id, &item));
    change->proposal.default_id = item->id;
    return TC_OK;
}

static tc_status note_measurement(tc_entry *notes, const tc_measurement *measurement)
{
    tc_measurement_info info = {
        .gpu_model = measurement->gpu_model,
        .target = measurement->target,
        .point = measurement->point,
        .point_size = measurement->point_size,
        .latency_ns = measurement->latency_ns,
    };
    notes->arena.failed = false; /* what an earlier call lacked, it reported */
    tc_status status = json_tidy_object(measurement->details, &notes->arena, &info.details);
    if (status != TC_OK) {
        return fail_within(status, "the measurement's details");
    }
    return entry_add_measurement(notes, &info);
}

tc_status tc_change_measure(tc_change *change, const char *id, const tc_measurement *measurement)
{
    if (!measurement) {
        return fail(TC_ERROR_ARGUMENT, "tc_change_measure: the measurement is NULL");
    }
    tc_measurement copy;
    struct proposed *item;
    TRY(sized_copy(&copy, sizeof copy, measurement, "tc_measurement"));
    TRY(find_item(change, id, &item));
    tc_entry *notes = item->notes ? item->notes : entry_new();
    tc_status status = notes ? note_measurement(notes, &copy) : fail_no_memory();
    if (status == TC_OK) {
        item->notes = notes;
    } else if (!item->notes) {
        entry_free(notes);
    }
    return status;
}

tc_status tc_commit_change(tc_change *change, int64_t *revision)
{
    int64_t number = 0;
    tc_status status = change ? proposal_commit(&change->proposal, &number)
                              : fail(TC_ERROR_ARGUMENT, "tc_commit_change: the change is NULL");
    if (revision) {
        *revision = number;
    }
    return status;
}

tc_status tc_rollback(const char *path, const char *name, int64_t to, int64_t *revision)
{
    char root[PATH_MAX];
    int64_t number = 0;
    tc_status status = find_root(path, name, root);
    if (status == TC_OK) {
        status = history_roll_back(root, name, to, &number);
    }
    if (revision) {
        *revision = number;
    }
    return status;
}
