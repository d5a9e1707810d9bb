#include <stdio.h>

#include <tilecache/write.h>

#include "../cli/age.h"
#include "../cli/report.h"
#include "../cli/size.h"
#include "verbs.h"

static const struct option max_size_option = {
    .name = "--max-size",
    .value_name = "SIZE",
    .help = "delete until the cache is no larger, such as 500M or 20G",
};
static const struct option older_option = {
    .name = "--older",
    .value_name = "AGE",
    .help = "delete what has not been needed for so long, such as 30d",
};
static const struct option keep_option = {
    .name = "--keep",
    .value_name = "AGE",
    .help = "spare revisions that were current so recently, such as 1h",
};
static const struct option evict_option = {
    .name = "--evict",
    .help = "remove current entries too, oldest first",
};
static const struct option dry_run_option = {
    .name = "--dry-run",
    .help = "say what would go, and change nothing",
};
static const struct option *const options[] = {
    &max_size_option, &older_option, &keep_option, &evict_option, &dry_run_option, NULL,
};

static const struct field columns[] = {
    {"KIND", "kind", NULL},
    {"NAME", "name", NULL},
    {"REVISION", "revision", NULL},
    {"ID", "id", show_short_hash},
    {"SIZE", "size", show_size},
    {"AGE", "time", show_age},
    {0},
};

static void add_item(const tc_gc_item *item, void *rows)
{
    json_t *row = add_row(rows);
    set_text(row, "kind", item->kind);
    set_text(row, "name", item->name);
    set_nonzero(row, "revision", item->revision);
    set_text(row, "id", item->id);
    set_integer(row, "size", (int64_t)item->size);
    set_integer(row, "time", item->time);
}

static tc_status read_limits(struct command *command, tc_gc_options *limits)
{
    const char *size = command_value(command, &max_size_option);
    if (!size && !command_has(command, &older_option)) {
        return fail_usage(command, "give --max-size, --older or both");
    }
    if (size && !parse_size(size, &limits->max_size)) {
        return fail_usage(command, "--max-size is '%s'; give a size such as 500M, 1.5GiB or 20GB",
                          size);
    }
    limits->flags |= size ? TC_GC_BY_SIZE : 0;
    limits->flags |= command_has(command, &older_option) ? TC_GC_BY_AGE : 0;
    limits->flags |= command_has(command, &evict_option) ? TC_GC_EVICT : 0;
    limits->flags |= command_has(command, &dry_run_option) ? TC_GC_DRY_RUN : 0;
    TRY(command_age(command, &older_option, &limits->max_age));
    return command_age(command, &keep_option, &limits->keep_age);
}

static void print_outcome(const struct command *command, json_t *rows, const tc_gc_result *result)
{
    bool is_dry = command_has(command, &dry_run_option);
    json_t *facts = new_object();
    set_flag(facts, "dry_run", is_dry);
    set_integer(facts, "size_before", (int64_t)result->size_before);
    set_integer(facts, "size_after", (int64_t)result->size_after);
    json_object_set(facts, "collected", rows);
    if (command_has(command, &json_option)) {
        print_json(facts);
        return;
    }
    print_table(columns, rows);
    printf("The cache %s from %s to %s.\n", is_dry ? "would go" : "went",
           show_size(json_object_get(facts, "size_before")),
           show_size(json_object_get(facts, "size_after")));
    if (result->size_after < result->size_before) {
        puts("A running server keeps the disk space of the libraries that it has loaded.");
    }
}

static tc_status collect(struct command *command)
{
    tc_gc_options limits = TC_GC_OPTIONS_INIT;
    TRY(read_limits(command, &limits));
    json_t *rows = keep_json(json_array());
    tc_gc_result result;
    limits.visit = add_item;
    limits.context = rows;
    tc_status status = tc_gc(command_value(command, &cache_option), &limits, &result);
    if (status == TC_OK || status == TC_ERROR_NO_MATCH || json_array_size(rows) > 0) {
        print_outcome(command, rows, &result);
    }
    return status;
}

const struct verb gc_verb = {
    .name = "gc",
    .options = options,
    .summary = "free disk space, by size or by age",
    .description =
        "Deletes dead writers' files, the tuner's builds, and then the files of old\n"
        "revisions, oldest first. Current entries go only with --evict. It is safe beside\n"
        "readers and writers, and exits with 1 if the cache stays over --max-size.\n"
        "A running server keeps the disk space of the libraries that it has loaded.\n",
    .examples = "  tilecache gc --max-size 20G --keep 1h\n"
                "  tilecache gc --older 30d --dry-run\n",
    .run = collect,
};
