/*
 * Tensors from cudaMalloc, of f16, bf16 or f32, that last until the program exits.
 *
 * Random elements are small integers. Their sums and products are exact in any order, so results
 * are compared for equality, with no tolerance for a fault to hide in.
 */
#ifndef TEST_GPU_SUPPORT_ARRAY_H
#define TEST_GPU_SUPPORT_ARRAY_H

#include <tilecache.h>

struct array {
    tc_tensor tensor;
    int64_t shape[2];
    size_t count;
    float *values; /* on the host: what an input holds, or what an output should come to hold */
};

struct array *random_vector(tc_dtype dtype, int64_t length);
struct array *random_matrix(tc_dtype dtype, int64_t rows, int64_t columns);

/* These are poisoned. The caller fills in `values`. */
struct array *output_vector(tc_dtype dtype, int64_t length);
struct array *output_matrix(tc_dtype dtype, int64_t rows, int64_t columns);

/* Other memory, poisoned, that should come to hold the same values. */
struct array *another_output(const struct array *output);

/* An element of a host copy. */
double real_at(const void *elements, tc_dtype dtype, size_t index);

/* Fills the device's copy with NaN, and waits until that is done. */
void poison(const struct array *output);

/* Neither waits for any stream but the default one. */
void assert_holds_values(const struct array *output);
void assert_still_poisoned(const struct array *output);

#endif
