/* Counts differences on the GPU, since fetching a large output takes longer than timing it. */
#ifndef TOOL_MEASURE_GPU_COMPARE_H
#define TOOL_MEASURE_GPU_COMPARE_H

#include "../data/array.h"
#include "../data/processor.h"

/*
 * Compares compact memory, of which only f16, bf16 and f32 have a tolerance. Returns false if it
 * cannot, as on the host. It does not say where the first difference is.
 */
bool gpu_compare(const struct processor *processor, const void *actual, const void *expected,
                 size_t bytes, tc_dtype dtype, struct comparison *comparison);

#endif
