/* Spans of time as people write them: 45s, 10m, 3h, 2d, 6w. */
#ifndef TOOL_CLI_AGE_H
#define TOOL_CLI_AGE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "command.h"

/* Leaves `seconds` as it is if the option was not given. */
tc_status command_age(struct command *command, const struct option *option, int64_t *seconds);

/* How long ago a time in seconds since 1970 was, rounded down. For a `struct field`. */
const char *show_age(const json_t *seconds);

#endif
