/* A command line: what each verb declares, and what the user gave it. */
#ifndef TOOL_CLI_COMMAND_H
#define TOOL_CLI_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define ANY_NUMBER SIZE_MAX

/* Known by its address, so verbs can share one. */
struct option {
    const char *name;       /* with its dashes */
    const char *value_name; /* NULL for a flag */
    const char *help;
    bool is_required;
    bool is_repeatable;
};

struct command;

struct verb {
    const char *name;
    const char *operands; /* as the usage line shows them */
    size_t min_operands;
    size_t max_operands;
    const struct option *const *options; /* ends with NULL */
    const char *summary;
    const char *description;
    const char *examples;
    tc_status (*run)(struct command *command);
};

struct setting {
    const struct option *option;
    const char *value;
};

struct command {
    const struct verb *verb; /* NULL if none was given */
    const char **operands;
    size_t operand_count;
    struct setting *settings;
    size_t setting_count;
    bool is_misused;    /* the failure lies in the command line itself */
    const char *target; /* for which caches are opened, or NULL to ask the driver */
    tc_cache *cache;    /* once a verb has opened one; closed when the verb returns */
};

/* These may stand before or after the verb. */
extern const struct option cache_option, json_option, help_option, version_option;
extern const struct option *const global_options[];

/* `verbs` ends with NULL. With --help or --version, nothing else is required. */
tc_status command_parse(struct command *command, const struct verb *const verbs[], int argc,
                        char *const argv[]);

/* As fail(), for wrong usage. */
#define fail_usage(command, ...)                                                                   \
    ((command)->is_misused = true, fail(TC_ERROR_ARGUMENT, __VA_ARGS__))

bool command_has(const struct command *command, const struct option *option);

/* NULL if the option was not given, or not that many times. */
const char *command_value(const struct command *command, const struct option *option);
const char *command_nth_value(const struct command *command, const struct option *option,
                              size_t index);

/* Takes 0 to `max`, and leaves `number` as it is if the option was not given. */
tc_status command_number(struct command *command, const struct option *option, int64_t max,
                         int64_t *number);

/* Refuses more than one of `options`, which ends with NULL. */
tc_status command_at_most_one(struct command *command, const struct option *const options[]);

#endif
