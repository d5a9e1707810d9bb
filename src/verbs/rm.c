#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cache/writing.h"
#include "../cli/memory.h"
#include "verbs.h"

static const struct option name_option = {
    .name = "--name",
    .value_name = "NAME",
    .help = "with @ID: which name loses it, if several hold it",
};
static const struct option *const options[] = {&name_option, NULL};

/* Removes the whole name if `id` is NULL. */
static tc_status remove_from(const struct command *command, const char *name, const char *id)
{
    tc_change *change = NULL;
    int64_t revision = 0;
    tc_status status = tc_begin_change(command_value(command, &cache_option), name,
                                       id ? TC_WRITE_APPEND : TC_WRITE_REPLACE, &change);
    if (status == TC_OK && id) {
        status = tc_change_remove(change, id);
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, &revision);
    }
    tc_free_change(change);
    if (status == TC_OK && revision == 0) {
        return fail(
            TC_ERROR_NO_MATCH,
            "nothing is named '%s' in the cache's first layer, the only one that rm changes", name);
    }
    if (status == TC_OK) {
        outcome_print(command, name, id, "removed", revision);
    }
    return status;
}

static tc_status find_holder(tc_cache *cache, const char *id, const char **name)
{
    struct entries all;
    struct entries holders = {0};
    tc_status status = entries_list(cache, NULL, &all);
    if (status != TC_OK) {
        return fail_within(status, "cannot tell which names hold @%.12s, so give --name", id);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (same_text(tc_entry_describe(all.items[i])->id, id)) {
            entries_add(&holders, all.items[i]);
        }
    }
    if (holders.count != 1) {
        return fail(TC_ERROR_AMBIGUOUS, "%zu names hold @%.12s; choose one with --name%s",
                    holders.count, id, entries_text(&holders));
    }
    *name = tc_entry_describe(holders.items[0])->name;
    return TC_OK;
}

static tc_status remove_variant(struct command *command, const char *reference)
{
    const tc_entry *entry;
    TRY(command_open_cache(command));
    TRY(entries_find_one(command->cache, reference, &entry));
    const char *id = tc_entry_describe(entry)->id;
    const char *name = command_value(command, &name_option);
    if (!name) {
        TRY(find_holder(command->cache, id, &name));
    }
    return remove_from(command, name, id);
}

static tc_status remove_entries(struct command *command)
{
    const char *subject = command->operands[0];
    if (subject[0] == '@') {
        return remove_variant(command, subject);
    }
    if (command_has(command, &name_option)) {
        return fail_usage(command, "--name goes with @ID; to remove a whole name, leave it out");
    }
    return remove_from(command, subject, NULL);
}

const struct verb rm_verb = {
    .name = "rm",
    .operands = "NAME|@ID",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .summary = "remove a name, or one variant of it",
    .description = "Removes a name, or one variant of it, as a new revision. The files stay, so\n"
                   "'tilecache rollback' can undo it.\n",
    .examples = "  tilecache rm matmul\n"
                "  tilecache rm @6aae26\n",
    .run = remove_entries,
};
