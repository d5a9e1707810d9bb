/* Kernels checked and timed side by side, one problem at a time. */
#ifndef TOOL_MEASURE_BENCHMARK_H
#define TOOL_MEASURE_BENCHMARK_H

#include <stdatomic.h>

#include "checker.h"
#include "machine.h"
#include "method.h"
#include "score.h"
#include "stopwatch.h"

enum kernel_role { ROLE_CANDIDATE, ROLE_REFERENCE, ROLE_DISPATCH };

struct timed_kernel {
    enum kernel_role role;
    const char *label;
    const tc_entry *entry; /* or NULL, for whatever `name` gives in `cache` */
    tc_cache *cache;
    const char *name;
};

struct benchmark {
    struct machine machine;
    struct method method;
    struct tolerance tolerance;
    struct checker checker;
    bool compares_variants;             /* with each other, where nothing else says what is right */
    struct timed_kernel *timed_kernels; /* any reference comes first */
    size_t timed_kernel_count;
    struct problem *problems;
    size_t problem_count;
};

#define NO_KERNEL SIZE_MAX

/* Memory that a worker shares with its parent, who reads it after the worker has died too. */
struct shared_progress {
    size_t problem;
    atomic_size_t running; /* the kernel to blame for a crash or a hang, or NO_KERNEL */
    atomic_size_t steps;   /* grows as long as the worker is getting on */
    tc_status status;      /* of the whole, when it ends for no kernel's fault */
    char error[ERROR_TEXT_SIZE];
    struct score scores[];
};

/* What a worker keeps from one problem to the next. */
struct worker_state {
    struct processor processor;
    struct stopwatch stopwatch;
    const char *directory; /* for the checker's files */
};

/*
 * Decides every pending score of the shared progress's problem. TC_ERROR_KERNEL means that the
 * kernel that was running has its outcome, and has left the process unfit for more.
 */
tc_status benchmark_measure(const struct benchmark *benchmark, struct worker_state *worker_state,
                            struct shared_progress *progress);

bool benchmark_has_reference(const struct benchmark *benchmark);

/* The last error, without the name and id that the library gives an entry which has a label here.
 */
const char *timed_kernel_error(const struct timed_kernel *timed);

/* The fastest candidate that passed, or NO_KERNEL. */
size_t benchmark_winner(const struct benchmark *benchmark, const struct score *scores);

#endif
