#include "writing.h"

const struct option append_option = {
    .name = "--append",
    .help = "keep what the name holds, as interchangeable variants",
};
const struct option replace_option = {.name = "--replace", .help = "drop what the name holds"};

tc_status command_write_mode(struct command *command, tc_write_mode *mode)
{
    static const struct option *const modes[] = {&append_option, &replace_option, NULL};
    *mode = TC_WRITE_NEW;
    if (command_has(command, &append_option)) {
        *mode = TC_WRITE_APPEND;
    } else if (command_has(command, &replace_option)) {
        *mode = TC_WRITE_REPLACE;
    }
    return command_at_most_one(command, modes);
}

void outcomes_add(json_t *outcomes, const char *name, const char *id, const char *result,
                  int64_t revision)
{
    json_t *row = add_row(outcomes);
    set_text(row, "name", name);
    set_text(row, "id", id);
    set_text(row, "result", revision == 0 ? "unchanged" : result);
    set_nonzero(row, "revision", revision);
}

void outcomes_print(const struct command *command, const json_t *outcomes)
{
    static const struct field columns[] = {
        {"NAME", "name", NULL},
        {"ID", "id", show_short_hash},
        {"RESULT", "result", NULL},
        {"REVISION", "revision", NULL},
        {0},
    };
    print_rows(command, columns, outcomes);
}

void outcome_print(const struct command *command, const char *name, const char *id,
                   const char *result, int64_t revision)
{
    json_t *outcomes = json_array();
    outcomes_add(outcomes, name, id, result, revision);
    outcomes_print(command, outcomes);
    json_decref(outcomes);
}
