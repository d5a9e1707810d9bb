/* Text in which {KEY} stands for a value, and {{ and }} for braces. */
#ifndef TOOL_CLI_TEMPLATE_H
#define TOOL_CLI_TEMPLATE_H

#include <jansson.h>

#include "base/error.h"

/* A string as it is, a truth value as 1 or 0, and the rest as JSON. */
const char *value_text(const json_t *value);

/* The same where 4096.0 means 4096, since programs that write JSON often give a count so. */
const char *setting_text(const json_t *value);

/* NULL gives NULL. A key that `values` lacks is TC_ERROR_ARGUMENT. Values stay as they are. */
tc_status template_fill(const char *template, const json_t *values, const char **text);

/* The same for lists that end with NULL. */
tc_status template_fill_all(const char *const *templates, const json_t *values,
                            const char *const **texts);

#endif
