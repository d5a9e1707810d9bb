/* Has a command of the user's judge what a kernel left in the buffers. */
#ifndef TOOL_MEASURE_CHECKER_H
#define TOOL_MEASURE_CHECKER_H

#include "test_buffers.h"

struct checker {
    const char *const *argv; /* NULL if there is none; "{directory}" is yet to be filled in */
    const char *working_directory;
};

/* `directory` is ours to write in. `fault` is as for judge_results. */
tc_status checker_run(const struct checker *checker, const struct test_buffers *buffers,
                      const char *directory, double timeout, const char **fault);

#endif
