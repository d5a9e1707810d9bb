#include <tilecache/inspect.h>

#include "../cache/open.h"
#include "../cli/report.h"
#include "verbs.h"

static const struct field columns[] = {
    {"SUBJECT", "subject", NULL},
    {"STATUS", "status", NULL},
    {"PROBLEM", "problem", NULL},
    {0},
};

struct findings {
    json_t *rows;
    size_t problem_count;
};

static void add_finding(const char *subject, tc_status status, const char *problem, void *context)
{
    struct findings *findings = context;
    json_t *row = add_row(findings->rows);
    set_text(row, "subject", subject);
    set_text(row, "status", tc_status_name(status));
    set_text(row, "problem", problem);
    findings->problem_count += status != TC_OK;
}

static tc_status verify(struct command *command)
{
    tc_status status = command_open_cache(command);
    if (status != TC_OK) {
        return status;
    }
    struct findings findings = {.rows = json_array()};
    status = tc_verify(command->cache, add_finding, &findings);
    print_rows(command, columns, findings.rows);
    if (findings.problem_count > 0) {
        error_set("%zu of %zu checks failed", findings.problem_count,
                  json_array_size(findings.rows));
    }
    json_decref(findings.rows);
    return status;
}

const struct verb verify_verb = {
    .name = "verify",
    .summary = "check every file that the entries need",
    .description =
        "Reads and checks every file that the current entries need, and exits with 1 if\n"
        "any is damaged or missing. Adding or importing the entry again mends it.\n",
    .examples = "  tilecache verify\n"
                "  tilecache --cache ~/.tilelang/cache verify --json\n",
    .run = verify,
};
