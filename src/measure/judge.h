/* Decides whether what a kernel left in the buffers is right. */
#ifndef TOOL_MEASURE_JUDGE_H
#define TOOL_MEASURE_JUDGE_H

#include "method.h"
#include "test_buffers.h"

/*
 * Refuses expectations that prove nothing: ones with NaN, or that zeros would meet. It spoils the
 * buffers's results.
 */
tc_status judge_expectations(const struct test_buffers *buffers, const struct tolerance *tolerance);

/* A wrong result is no failure: `fault` then says what is wrong, and is otherwise NULL. */
tc_status judge_results(const struct test_buffers *buffers, const struct tolerance *tolerance,
                        const char **fault);

#endif
