/* Decides whether what a kernel left in the rig is right. */
#ifndef TOOL_MEASURE_JUDGE_H
#define TOOL_MEASURE_JUDGE_H

#include "method.h"
#include "rig.h"

/*
 * Refuses expectations that prove nothing: ones with NaN, or that zeros would meet. It spoils the
 * rig's results.
 */
tc_status judge_expectations(const struct rig *rig, const struct tolerance *tolerance);

/* A wrong result is no failure: `fault` then says what is wrong, and is otherwise NULL. */
tc_status judge_results(const struct rig *rig, const struct tolerance *tolerance,
                        const char **fault);

#endif
