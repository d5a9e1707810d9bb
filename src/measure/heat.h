/* Runs contestants on one problem, and keeps the board told whom to blame for a crash. */
#ifndef TOOL_MEASURE_HEAT_H
#define TOOL_MEASURE_HEAT_H

#include "contest.h"

struct heat {
    const struct contest *contest;
    struct venue *venue;
    struct board *board;
    struct problem *problem;
    struct rig rig;
    tc_kernel **kernels;
};

/* Marks those unfit that cannot take the problem. Free the rig even if this fails. */
tc_status heat_set_up(const struct contest *contest, struct venue *venue, struct board *board,
                      struct heat *heat);

/* With these, TC_ERROR_KERNEL is as for contest_hold. */
tc_status heat_load(const struct heat *heat, size_t index);

/* Loads it, and runs it to the end on a rig that is as it began. */
tc_status heat_run(const struct heat *heat, size_t index);

/* A race_timer whose context is the heat. The contestant must be loaded. */
tc_status heat_time(size_t index, void *context, double *nanoseconds);

#endif
