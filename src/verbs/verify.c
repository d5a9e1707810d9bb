#include <tilecache/inspect.h>
#include <tilecache/write.h>

#include "../cache/open.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "verbs.h"

static const struct option repair_option = {
    .name = "--repair",
    .help = "set damaged entries aside, and rebuild the indexes",
};
static const struct option *const options[] = {&repair_option, &trusted_key_option, NULL};

static const struct field columns[] = {
    {"SUBJECT", "subject", NULL},
    {"STATUS", "status", NULL},
    {"PROBLEM", "problem", NULL},
    {"REPAIR", "repair", NULL},
    {"REVISION", "revision", NULL},
    {"KEPT", "kept", NULL},
    {0},
};

struct findings {
    json_t *rows;
    size_t problem_count;
};

static void add_check(json_t *rows, const char *subject, tc_status status,
                      const tc_repair_item *repair)
{
    json_t *row = add_row(rows);
    set_text(row, "subject", subject);
    set_text(row, "status", tc_status_name(status));
    set_text(row, "problem", repair->problem);
    set_text(row, "repair", repair->action);
    set_nonzero(row, "revision", repair->revision);
    set_text(row, "kept", repair->kept);
}

static void add_finding(const char *subject, tc_status status, const char *problem, void *context)
{
    struct findings *findings = context;
    add_check(findings->rows, subject, status, &(tc_repair_item){.problem = problem});
    findings->problem_count += status != TC_OK;
}

static void add_repair(const tc_repair_item *item, void *rows)
{
    const char *subject = item->id ? format("%s@%s", item->name, item->id) : item->name;
    add_check(rows, subject, TC_ERROR_CORRUPT, item);
}

static tc_status verify(struct command *command)
{
    TRY(command_open_cache(command));
    struct findings findings = {.rows = json_array()};
    tc_status repaired = TC_OK;
    if (command_has(command, &repair_option)) {
        repaired = tc_repair(command_value(command, &cache_option), add_repair, findings.rows);
    }
    const char *obstacle = format("%s", tc_last_error());
    tc_status status = tc_verify(command->cache, add_finding, &findings);
    print_rows(command, columns, findings.rows);
    if (findings.problem_count > 0) {
        error_set("%zu of %zu checks failed", findings.problem_count,
                  json_array_size(findings.rows));
    }
    json_decref(findings.rows);
    return repaired == TC_OK ? status : fail(repaired, "%s", obstacle);
}

const struct verb verify_verb = {
    .name = "verify",
    .options = options,
    .summary = "check every file that the entries need",
    .description =
        "Reads and checks every file that the current entries need, and exits with 1 if\n"
        "any is damaged or missing. Adding or importing the entry again mends it.\n"
        "--repair first removes damaged entries from their names, as a revision.\n",
    .examples = "  tilecache verify\n"
                "  tilecache verify --repair\n"
                "  tilecache --cache ~/.tilelang/cache verify --json\n",
    .run = verify,
};
