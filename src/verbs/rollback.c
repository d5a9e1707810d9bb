#include "../cache/writing.h"
#include "verbs.h"

static const struct option to_option = {
    .name = "--to",
    .value_name = "N",
    .help = "go back to this revision; 'show --history' lists them",
};
static const struct option *const options[] = {&to_option, NULL};

static tc_status roll_back(struct command *command)
{
    const char *name = command->operands[0];
    int64_t to = TC_ROLLBACK_PREVIOUS;
    int64_t revision = 0;
    TRY(command_number(command, &to_option, INT64_MAX, &to));
    TRY(tc_rollback(command_value(command, &cache_option), name, to, &revision));
    outcome_print(command, name, NULL, "rolled back", revision);
    return TC_OK;
}

const struct verb rollback_verb = {
    .name = "rollback",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .summary = "undo the latest change to a name",
    .description = "Undoes the latest change to a name, whole, as a new revision. Used again, it\n"
                   "undoes the change before that.\n",
    .examples = "  tilecache rollback matmul\n"
                "  tilecache rollback matmul --to 3\n",
    .run = roll_back,
};
