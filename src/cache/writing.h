/* What the verbs that change a cache share. */
#ifndef TOOL_CACHE_WRITING_H
#define TOOL_CACHE_WRITING_H

#include <tilecache/write.h>

#include "../cli/report.h"

extern const struct option append_option, replace_option;

tc_status command_write_mode(struct command *command, tc_write_mode *mode);

/* Adds a row to the report. `id` may be NULL. A revision of 0 means that nothing changed. */
void outcomes_add(json_t *outcomes, const char *name, const char *id, const char *result,
                  int64_t revision);
void outcomes_print(const struct command *command, const json_t *outcomes);

/* Both steps, for a single outcome. */
void outcome_print(const struct command *command, const char *name, const char *id,
                   const char *result, int64_t revision);

#endif
