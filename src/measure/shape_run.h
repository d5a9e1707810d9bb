/* Runs kernels on one problem, and notes which one is running, so that a crash can be blamed on it.
 */
#ifndef TOOL_MEASURE_SHAPE_RUN_H
#define TOOL_MEASURE_SHAPE_RUN_H

#include "benchmark.h"

struct shape_run {
    const struct benchmark *benchmark;
    struct worker_state *worker_state;
    struct shared_progress *progress;
    struct problem *problem;
    struct test_buffers buffers;
    tc_kernel **kernels;
};

/* Marks those unfit that cannot take the problem. Free the buffers even if this fails. */
tc_status shape_run_set_up(const struct benchmark *benchmark, struct worker_state *worker_state,
                           struct shared_progress *progress, struct shape_run *run);

/* With these, TC_ERROR_KERNEL is as for benchmark_measure. */
tc_status shape_run_load(const struct shape_run *run, size_t index);

/* Loads it, and runs it to the end on buffers that are as they began. */
tc_status shape_run_execute(const struct shape_run *run, size_t index);

/* A race_timer whose context is the run. The kernel must be loaded. */
tc_status shape_run_time(size_t index, void *context, double *nanoseconds);

#endif
