/* --help, made from what the verbs declare. */
#ifndef TOOL_CLI_HELP_H
#define TOOL_CLI_HELP_H

#include "command.h"

/* `verbs` ends with NULL. */
void help_print_tool(const struct verb *const verbs[]);
void help_print_verb(const struct verb *verb);

#endif
