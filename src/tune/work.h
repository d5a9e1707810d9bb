/* Where a spec's builds are kept, and what they are for. */
#ifndef TOOL_TUNE_WORK_H
#define TOOL_TUNE_WORK_H

#include "tuning.h"

extern const struct option work_option, target_option;

/* Reads the spec at `path`, and finds the cache and the build options that the command gives it. */
tc_status work_locate(struct command *command, const char *path, struct tuning *tuning);

/* Tells gc, until we exit, that the directory is in use. Where that fails, gc leaves it alone. */
void work_occupy(const struct build_options *build_options);

/* The same for a spec that has been tuned. It also recalls the reference, and builds nothing. */
tc_status work_recall(struct command *command, const char *path, struct tuning *tuning);

#endif
