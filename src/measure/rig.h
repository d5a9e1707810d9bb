/* The memory in which kernels are tried on one problem. It can be put back as it began. */
#ifndef TOOL_MEASURE_RIG_H
#define TOOL_MEASURE_RIG_H

#include "../data/processor.h"
#include "problem.h"

/* Around each tensor lies this much poison, which no kernel may touch. */
enum { GUARD_SIZE = 4096 };

/* Each of these points past the first guard. */
struct station {
    char *live;
    char *initial;
    char *expected; /* NULL until there is something to compare with */
    size_t size;
};

struct rig {
    const struct processor *processor;
    struct plan *plan;
    struct station *stations; /* one for each operand, then the workspace */
    size_t count;
};

/* Points the plan's arguments at the memory. Free the rig even if this fails. */
tc_status rig_set_up(const struct processor *processor, struct problem *problem, size_t workspace,
                     uint64_t seed, struct rig *rig);
void rig_free(struct rig *rig);

enum reset { RESET_RESULTS, RESET_EVERYTHING };

/* Poisons the outputs and the workspace, and restores the rest. It does not wait. */
tc_status rig_reset(const struct rig *rig, enum reset reset);

/* Expect what the kernel's results now hold, or what the problem's files do. */
tc_status rig_expect_current(const struct rig *rig);
tc_status rig_expect_files(const struct rig *rig, const struct assignments *files);

/* A copy on the host, to free. */
tc_status rig_fetch(const struct rig *rig, const void *memory, size_t size, void **copy);

/* The same of what an operand holds before a run. */
tc_status rig_fetch_initial(const struct rig *rig, size_t index, void **copy);

#endif
