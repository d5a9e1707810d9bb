#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cache/writing.h"
#include "../cli/memory.h"
#include "verbs.h"

static const struct option name_option = {
    .name = "--name",
    .value_name = "NAME",
    .help = "store the entries under this name, as variants",
};
static const struct option select_option = {
    .name = "--select",
    .value_name = "ID",
    .help = "take this id or key, or unique prefix; may be repeated",
    .is_repeatable = true,
};
static const struct option all_option = {.name = "--all", .help = "take every entry"};
static const struct option refine_option = {
    .name = "--refine",
    .value_name = "TEXT",
    .help = "add roles, shapes, strides or constraints to each signature",
};
static const struct option grid_option = {
    .name = "--grid",
    .value_name = "X[,Y[,Z]]",
    .help = "the grid of a Triton kernel, as expressions",
};
static const struct option *const options[] = {
    &name_option,   &select_option,  &all_option,         &refine_option, &grid_option,
    &append_option, &replace_option, &trusted_key_option, NULL,
};

/* The entries bound for one name, which become one revision of it. */
struct batch {
    const char *name;
    struct entries entries;
    char (*ids)[TC_ID_SIZE]; /* as stored; a refinement changes them */
    tc_change *change;
};

struct batches {
    struct batch *items;
    size_t count;
    json_t *positions; /* by name */
};

static tc_status check_usable(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    if (info->refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "%s@%.12s cannot be loaded: %s", info->name, info->id,
                    info->refusal);
    }
    return TC_OK;
}

static bool contains(const struct entries *entries, const tc_entry *entry)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (same_text(tc_entry_describe(entries->items[i])->id, tc_entry_describe(entry)->id)) {
            return true;
        }
    }
    return false;
}

static tc_status take_selected(const struct command *command, struct entries *taken)
{
    const char *id;
    for (size_t i = 0; (id = command_nth_value(command, &select_option, i)) != NULL; i++) {
        const tc_entry *entry;
        TRY(entries_find_one(command->cache, id[0] == '@' ? id : format("@%s", id), &entry));
        TRY(check_usable(entry));
        if (!contains(taken, entry)) {
            entries_add(taken, entry);
        }
    }
    return TC_OK;
}

static tc_status take_all(const struct command *command, struct entries *taken)
{
    const char *directory = command->operands[0];
    struct entries found;
    TRY(entries_list(command->cache, NULL, &found));
    if (found.count > 1 && command_has(command, &name_option) &&
        !command_has(command, &all_option)) {
        return fail(TC_ERROR_AMBIGUOUS,
                    "%s has %zu entries, which may compute different things; choose with --select "
                    "ID, or give --all if they are interchangeable%s",
                    directory, found.count, entries_text(&found));
    }
    for (size_t i = 0; i < found.count; i++) {
        if (check_usable(found.items[i]) == TC_OK) {
            entries_add(taken, found.items[i]);
        } else {
            print_message("warning: left out: %s", tc_last_error());
        }
    }
    if (taken->count == 0) {
        return fail(TC_ERROR_NO_MATCH,
                    "%s has no entry that can be loaded; give a cache directory or one entry's, "
                    "and see what `tilecache ls --skipped` says of it",
                    directory);
    }
    return TC_OK;
}

/* Only the user's word, given with --name, makes variants of what a producer named alike. */
static tc_status choose_name(const struct command *command, const tc_entry *entry,
                             const char **name)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    if (command_has(command, &name_option)) {
        *name = command_value(command, &name_option);
    } else if (entries_check_variants(command->cache, info->name) == TC_OK) {
        *name = info->name;
    } else if (command_has(command, &all_option) || command_has(command, &select_option)) {
        *name = format("%s-%.12s", info->name, info->id);
    } else {
        return fail(TC_ERROR_AMBIGUOUS,
                    "%s\nImport one with --select ID --name NAME, or give --all to keep each "
                    "under a name of its own.",
                    tc_last_error());
    }
    return TC_OK;
}

static struct batch *batch_for(struct batches *batches, const char *name)
{
    const json_t *position = json_object_get(batches->positions, name);
    if (position) {
        return &batches->items[json_integer_value(position)];
    }
    json_object_set_new_nocheck(batches->positions, name, json_integer((json_int_t)batches->count));
    batches->items = grow(batches->items, batches->count, sizeof *batches->items);
    batches->items[batches->count] = (struct batch){.name = name};
    return &batches->items[batches->count++];
}

static tc_status gather(const struct command *command, struct batches *batches)
{
    struct entries taken = {0};
    TRY(command_has(command, &select_option) ? take_selected(command, &taken)
                                             : take_all(command, &taken));
    for (size_t i = 0; i < taken.count; i++) {
        const char *name;
        TRY(choose_name(command, taken.items[i], &name));
        entries_add(&batch_for(batches, name)->entries, taken.items[i]);
    }
    return TC_OK;
}

static tc_status stage(const struct command *command, tc_write_mode mode, struct batch *batch)
{
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = command_value(command, &refine_option);
    refinement.grid = command_value(command, &grid_option);
    batch->ids = allocate(batch->entries.count, TC_ID_SIZE);
    tc_status status =
        tc_begin_change(command_value(command, &cache_option), batch->name, mode, &batch->change);
    for (size_t i = 0; status == TC_OK && i < batch->entries.count; i++) {
        const tc_entry *entry = batch->entries.items[i];
        const tc_entry_info *info = tc_entry_describe(entry);
        status = tc_change_add_entry(batch->change, entry, &refinement, batch->ids[i]);
        if (status != TC_OK) {
            error_prefix("%s@%.12s", info->name, info->id);
        } else if (info->is_default && same_text(info->name, batch->name)) {
            status = tc_change_set_default(batch->change, batch->ids[i]);
        }
    }
    return status;
}

/* Reports what was committed even if a later name fails. */
static tc_status commit(const struct command *command, const struct batches *batches)
{
    json_t *outcomes = json_array();
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < batches->count; i++) {
        const struct batch *batch = &batches->items[i];
        int64_t revision = 0;
        status = tc_commit_change(batch->change, &revision);
        for (size_t j = 0; status == TC_OK && j < batch->entries.count; j++) {
            outcomes_add(outcomes, batch->name, batch->ids[j], "imported", revision);
        }
    }
    if (json_array_size(outcomes) > 0) {
        outcomes_print(command, outcomes);
    }
    json_decref(outcomes);
    return status;
}

static tc_status import_entries(struct command *command)
{
    static const struct option *const choices[] = {&select_option, &all_option, NULL};
    struct batches batches = {.positions = new_object()};
    tc_write_mode mode;
    tc_status status = command_write_mode(command, &mode);
    if (status == TC_OK) {
        status = command_at_most_one(command, choices);
    }
    if (status == TC_OK) {
        status = command_open_path(command, command->operands[0]);
    }
    if (status == TC_OK) {
        status = gather(command, &batches);
    }
    /* A damaged entry or a refinement that does not fit shows before any name changes. */
    for (size_t i = 0; status == TC_OK && i < batches.count; i++) {
        status = stage(command, mode, &batches.items[i]);
    }
    if (status == TC_OK) {
        status = commit(command, &batches);
    }
    for (size_t i = 0; i < batches.count; i++) {
        tc_free_change(batches.items[i].change);
    }
    return status;
}

const struct verb import_verb = {
    .name = "import",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .summary = "copy entries from a producer's cache, a bundle or another of ours",
    .description =
        "Copies entries, with their source, from a producer's cache directory, one entry of\n"
        "it, a bundle, or another cache of ours. A producer's name never proves that two\n"
        "entries compute the same, so --name takes several only with --select or --all.\n"
        "Without --name, entries keep their names; those that share a producer's name need\n"
        "--select or --all too, and become NAME-ID.\n",
    .examples = "  tilecache --cache ~/.tilelang/cache ls\n"
                "  tilecache import ~/.tilelang/cache --select 6aae26 --name matmul \\\n"
                "      --refine 'out C where m % 16 == 0'\n"
                "  tilecache import ~/.tilelang/cache --all\n"
                "  tilecache import ~/.triton/cache --select 7QHE --name add \\\n"
                "      --refine 'x: f32[n], out y: f32[n]' --grid 'ceildiv(n, 1024)'\n",
    .run = import_entries,
};
