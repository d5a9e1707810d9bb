/* The memory in which kernels are tried on one problem. It can be put back as it began. */
#ifndef TOOL_MEASURE_TEST_BUFFERS_H
#define TOOL_MEASURE_TEST_BUFFERS_H

#include "../data/processor.h"
#include "problem.h"

/* Around each tensor lies this much poison, which no kernel may touch. */
enum { GUARD_SIZE = 4096 };

/* Each of these points past the first guard. */
struct guarded_buffer {
    char *live;
    char *initial;
    char *expected; /* NULL until there is something to compare with */
    size_t size;
};

struct test_buffers {
    const struct processor *processor;
    struct plan *plan;
    struct guarded_buffer *items; /* one for each operand, then the workspace */
    size_t count;
    const char *expected_variant; /* its label, if what is expected is only what that one gave */
};

/* Points the plan's arguments at the memory. Free the buffers even if this fails. */
tc_status test_buffers_set_up(const struct processor *processor, struct problem *problem,
                              size_t workspace, uint64_t seed, struct test_buffers *buffers);
void test_buffers_free(struct test_buffers *buffers);

enum reset { RESET_RESULTS, RESET_EVERYTHING };

/* Poisons the outputs and the workspace, and restores the rest. It does not wait. */
tc_status test_buffers_reset(const struct test_buffers *buffers, enum reset reset);

/* Expect what the kernel's results now hold, or what the problem's files do. */
tc_status test_buffers_expect_current(const struct test_buffers *buffers);
tc_status test_buffers_expect_files(const struct test_buffers *buffers,
                                    const struct assignments *files);

/* A copy on the host, to free. */
tc_status test_buffers_fetch(const struct test_buffers *buffers, const void *memory, size_t size,
                             void **copy);

/* The same of what an operand holds before a run. */
tc_status test_buffers_fetch_initial(const struct test_buffers *buffers, size_t index, void **copy);

#endif
