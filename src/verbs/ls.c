#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../cache/entries.h"
#include "../cache/facts.h"
#include "../cache/filter.h"
#include "../cache/open.h"
#include "../cache/skips.h"
#include "../cli/age.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "verbs.h"

static const struct option skipped_option = {
    .name = "--skipped",
    .help = "name everything that was left out, and say why",
};
static const struct option *const options[] = {
    &name_filter,  &signature_filter, &target_filter,  &source_filter, &config_filter,
    &newer_filter, &older_filter,     &skipped_option, NULL,
};

/* The reason is too long for a column; `show` gives it. */
static const char *show_spec_files(const json_t *value)
{
    (void)value;
    return "yes";
}

static const struct field columns[] = {
    {"NAME", "name", NULL},
    {"ID", "id", show_short_hash},
    {"KEY", "key", show_short_hash},
    {"TARGET", "target", NULL},
    {"SIZE", "size", show_size},
    {"AGE", "created", show_age},
    {"DEFAULT", "default", NULL},
    {"REFUSED", "refusal", show_spec_files},
    {"CONFIG", "config", NULL},
    {"SIGNATURE", "signature", NULL},
    {0},
};

enum { LONG_COLUMNS = 2 };

/* Names that a person chose come first, in order. A producer's say little, so time orders those. */
static int compare_entries(const void *a_pointer, const void *b_pointer)
{
    const tc_entry_info *a = tc_entry_describe(*(const tc_entry *const *)a_pointer);
    const tc_entry_info *b = tc_entry_describe(*(const tc_entry *const *)b_pointer);
    if (a->is_filed != b->is_filed) {
        return a->is_filed ? -1 : 1;
    }
    if (!a->is_filed && a->created != b->created) {
        return a->created > b->created ? -1 : 1;
    }
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->id, b->id);
}

static void print_entries(const struct filter *filter, struct entries *entries)
{
    if (entries->count > 1) {
        qsort(entries->items, entries->count, sizeof(const tc_entry *), compare_entries);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < entries->count; i++) {
        if (filter_passes(filter, entries->items[i])) {
            facts_add_summary(add_row(rows), entries->items[i]);
        }
    }
    if (command_has(filter->command, &json_option)) {
        print_json(rows);
    } else if (json_array_size(rows) == 0 && entries->count > 0) {
        print_message("the filters leave none of the %zu found", entries->count);
    } else {
        print_folding_table(columns, LONG_COLUMNS, rows);
    }
    json_decref(rows);
}

static tc_status list(struct command *command)
{
    struct filter filter;
    struct skips *skips = allocate(1, sizeof *skips);
    TRY(filter_start(command, &filter));
    TRY(command_open_logged(command, command_value(command, &cache_option), skips_note, skips));
    struct entries entries;
    tc_status status = entries_list(command->cache, command->operands[0], &entries);
    const char *failure = format("%s", tc_last_error());
    if (status == TC_OK || entries.count > 0) {
        print_entries(&filter, &entries);
    }
    skips_print(skips, command_has(command, &skipped_option));
    return status == TC_OK ? TC_OK : fail(status, "%s", failure);
}

/* A directory is what ls takes everywhere else. */
static tc_status list_or_advise(struct command *command)
{
    const char *operand = command->operands[0];
    struct stat info;
    bool is_directory = operand && stat(operand, &info) == 0 && S_ISDIR(info.st_mode);
    tc_status status = list(command);
    if (status != TC_OK && is_directory) {
        error_append("; to list that directory, write `tilecache --cache DIR ls`");
    }
    return status;
}

const struct verb ls_verb = {
    .name = "ls",
    .operands = "[NAME|@ID]",
    .max_operands = 1,
    .options = options,
    .summary = "list the entries",
    .description =
        "Lists the entries of the cache, or those of one name; a producer's come newest\n"
        "first. An entry must pass every filter given. Runs no cached code.\n",
    .examples = "  tilecache ls\n"
                "  tilecache ls matmul --json\n"
                "  tilecache --cache ~/.tilelang/cache ls --newer 1h --signature 'f16[m, 4096]'\n"
                "  tilecache --cache ~/.tilelang/cache ls --config block_M=128 --source exp2f\n",
    .run = list_or_advise,
};
