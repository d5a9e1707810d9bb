/* Random arguments for each kernel of tilelang_kernels.py, with the result that it must give. */
#ifndef TEST_GPU_SUPPORT_PROBLEM_H
#define TEST_GPU_SUPPORT_PROBLEM_H

#include <stdbool.h>

#include "gpu/support/array.h"

enum { MAX_ARGS = 16 };

struct problem {
    tc_arg args[MAX_ARGS];
    size_t nargs;
    struct array *arrays[MAX_ARGS]; /* behind each argument; NULL for a scalar */
    bool is_output[MAX_ARGS];
    size_t kernel_count; /* launches in one call */
};

struct problem *affine_problem(int64_t m);
struct problem *gemm_problem(int64_t m);
struct problem *increment_problem(void);
struct problem *reverse_problem(int64_t length);
struct problem *row_sums_problem(int64_t m, int64_t k);
struct problem *split_k_problem(void);
struct problem *strided_copy_problem(int64_t m, int64_t pitch);

/* For cluster_ranks, and for grid_sync and dependent_launch, of zoo/launches.py. */
struct problem *cluster_ranks_problem(void);
struct problem *exchange_problem(void);

/* For kernels/add.cu, in clusters of that many blocks. `x` may be another problem's output. */
struct problem *add_problem(struct array *x, float amount, int cluster);

/* Its buffers are passed as raw pointers. */
struct problem *three_stages_problem(void);

/* The same inputs with fresh outputs, which saves working out the result again. */
struct problem *another_attempt(const struct problem *problem);

void poison_outputs(const struct problem *problem);

/* Neither waits for any stream but the default one. */
void assert_solved(const struct problem *problem);
void assert_untouched(const struct problem *problem);

/* Looks `name` up for the problem's arguments, and loads it on device 0. */
tc_kernel *load_for(tc_cache *cache, const char *name, const struct problem *problem);

tc_status launch(tc_kernel *kernel, const struct problem *problem, tc_stream stream);

#endif
