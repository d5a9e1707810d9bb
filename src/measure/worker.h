/* The process in which kernels run, so that a crash, a GPU fault or a hang costs only one. */
#ifndef TOOL_MEASURE_WORKER_H
#define TOOL_MEASURE_WORKER_H

#include "../process/process.h"
#include "benchmark.h"

struct worker {
    const struct benchmark *benchmark; /* as it was when the process began */
    struct shared_progress *progress;
    const char *directory;
    struct process process;
    int socket; /* ours, or -1 if there is no process */
    int their_socket;
};

/* The process starts on first use. Close the worker even if this fails. */
tc_status worker_open(const struct benchmark *benchmark, struct worker *worker);
void worker_close(struct worker *worker);

/* Decides the pending scores of one problem. Those whose entries do not admit it become unfit. */
tc_status worker_measure(struct worker *worker, size_t problem, struct score *scores);

#endif
