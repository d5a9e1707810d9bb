#include "gpu/support/case_memory.h"

#include <math.h>

#include "gpu/support/array.h"
#include "gpu/support/gpu.h"

/* As a real number of any type, poison is NaN. */
enum { POISON_BYTE = 0xff, GUARD_SIZE = 4096 };

void reset_tensor(struct case_tensor *tensor)
{
    void **memory = &tensor->tensor.data;
    if (!*memory) {
        assert_cuda(cudaMalloc(memory, tensor->size + GUARD_SIZE));
    }
    assert_cuda(cudaMemset(*memory, POISON_BYTE, tensor->size + GUARD_SIZE));
    if (tensor->role == ROLE_IN) {
        assert_cuda(cudaMemcpy(*memory, tensor->saved, tensor->size, cudaMemcpyDefault));
    }
    assert_cuda(cudaStreamSynchronize(NULL));
}

/* With its guard; to be freed. */
static unsigned char *download(const struct case_tensor *tensor)
{
    size_t size = tensor->size + GUARD_SIZE;
    unsigned char *bytes = test_malloc(size);
    assert_cuda(cudaMemcpy(bytes, tensor->tensor.data, size, cudaMemcpyDefault));
    return bytes;
}

static void check_poison_from(size_t start, const struct case_tensor *tensor,
                              const unsigned char *bytes, const char *name)
{
    for (size_t i = start; i < tensor->size + GUARD_SIZE; i++) {
        if (bytes[i] != POISON_BYTE) {
            fail_test("%s, of %zu bytes, was written at byte %zu", name, tensor->size, i);
        }
    }
}

static void check_bits(const struct case_tensor *tensor, const unsigned char *bytes,
                       const char *name)
{
    const unsigned char *expected = tensor->saved;
    for (size_t i = 0; i < tensor->size; i++) {
        if (bytes[i] != expected[i]) {
            fail_test("%s: byte %zu of %zu is 0x%02x, expected 0x%02x", name, i, tensor->size,
                      bytes[i], expected[i]);
        }
    }
}

static void check_reals(const struct case_tensor *tensor, const void *elements, const char *name)
{
    const double *expected = tensor->saved;
    size_t count = count_elements(&tensor->tensor);
    for (size_t i = 0; i < count; i++) {
        double actual = real_at(elements, tensor->tensor.dtype, i);
        double tolerance = tensor->absolute + tensor->relative * fabs(expected[i]);
        if (isnan(actual) || fabs(actual - expected[i]) > tolerance) {
            fail_test("%s: element %zu of %zu is %.9g, expected %.9g within %g", name, i, count,
                      actual, expected[i], tolerance);
        }
    }
}

void assert_tensor_is_right(const struct case_tensor *tensor, const char *name)
{
    unsigned char *bytes = download(tensor);
    if (tensor->has_tolerance) {
        check_reals(tensor, bytes, name);
    } else if (tensor->role != ROLE_WORKSPACE) {
        check_bits(tensor, bytes, name);
    }
    check_poison_from(tensor->size, tensor, bytes, name);
    test_free(bytes);
}

void assert_tensor_is_poison(const struct case_tensor *tensor, const char *name)
{
    unsigned char *bytes = download(tensor);
    check_poison_from(0, tensor, bytes, name);
    test_free(bytes);
}
