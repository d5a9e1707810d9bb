/* The caches in test/fixtures/hip, which real producers compiled for AMD GPUs. */
#ifndef TEST_HIP_SUPPORT_FIXTURES_H
#define TEST_HIP_SUPPORT_FIXTURES_H

#include "lib/harness/harness.h"

/* The binaries have host code for x86-64, so this skips the test on any other processor. */
const char *hip_fixture(const char *producer);

const char *hip_binary(const char *producer, const char *kernel);

/* Copies a kernel of the producer to the cache at `path`. `refinement` may be NULL. */
void import_hip_entry(const char *path, const char *name, const char *producer, const char *kernel,
                      const tc_refinement *refinement);

/*
 * As call_of, with its tensors on that AMD GPU. Nothing reads their memory, so the Nth argument
 * is given the address N << 40.
 */
struct call hip_call(const char *text, int device);

tc_status hip_dispatch(tc_cache *cache, const char *name, const char *args, int device,
                       tc_stream stream);

/* How the fake runtime shows those addresses, and a null one. */
#define ADDRESS(position) "00000" #position "0000000000"
#define NULL_ADDRESS "0000000000000000"

#define SCALE_ARGS "f16[3, 64], 1.5, f32[3, 64]"
#define SCALE_LAUNCH                                                                               \
    "scale_kernel<<<[3, 1, 1], [64, 1, 1], 0>>>(" ADDRESS(1) ", " ADDRESS(                         \
        3) ", 3fc00000, 00000003)\n"

#define MATMUL_ARGS "f16[130, 64], f16[64, 128], f32[130, 128]"
#define MATMUL_LAUNCH                                                                              \
    "matmul_kernel<<<[2, 3, 1], [256, 1, 1], 8192>>>(" ADDRESS(1) ", " ADDRESS(2) ", " ADDRESS(    \
        3) ", 00000082)\n"

#define ROW_SUMS_ARGS "f32[5, 1000], f32[5], 0.5, 1000, 5, 1, 1"
#define ROW_SUMS_LAUNCH                                                                            \
    "row_sums<<<[5, 1, 1], [256, 1, 1], 16>>>(" ADDRESS(1) ", " ADDRESS(                           \
        2) ", 3f000000, 000003e8, " NULL_ADDRESS ", " NULL_ADDRESS ")\n"

#endif
