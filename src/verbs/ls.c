#include "../cache/entries.h"
#include "../cache/facts.h"
#include "../cache/open.h"
#include "../cli/report.h"
#include "verbs.h"

/* The reason is too long for a column; `show` gives it. */
static const char *show_presence(const json_t *value)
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
    {"DEFAULT", "default", NULL},
    {"REFUSED", "refusal", show_presence},
    {"CONFIG", "config", NULL},
    {"SIGNATURE", "signature", NULL},
    {0},
};

static tc_status list(struct command *command)
{
    tc_status status = command_open_cache(command);
    if (status != TC_OK) {
        return status;
    }
    struct entries entries;
    status = entries_list(command->cache, command->operands[0], &entries);

    json_t *rows = json_array();
    for (size_t i = 0; i < entries.count; i++) {
        facts_add_summary(add_row(rows), entries.items[i]);
    }
    if (status == TC_OK || entries.count > 0) {
        print_rows(command, columns, rows);
    }
    json_decref(rows);
    return status;
}

const struct verb ls_verb = {
    .name = "ls",
    .operands = "[NAME|@ID]",
    .max_operands = 1,
    .summary = "list the entries",
    .description = "Lists the entries of the cache, or those of one name. Runs no cached code.\n",
    .examples = "  tilecache ls\n"
                "  tilecache ls matmul --json\n"
                "  tilecache --cache ~/.tilelang/cache ls\n",
    .run = list,
};
