/* Has a command of the user's judge what a kernel left in the rig. */
#ifndef TOOL_MEASURE_CHECKER_H
#define TOOL_MEASURE_CHECKER_H

#include "rig.h"

struct checker {
    const char *const *argv; /* NULL if there is none; "{directory}" is yet to be filled in */
    const char *working_directory;
};

/* `directory` is ours to write in. `fault` is as for judge_results. */
tc_status checker_run(const struct checker *checker, const struct rig *rig, const char *directory,
                      double timeout, const char **fault);

#endif
