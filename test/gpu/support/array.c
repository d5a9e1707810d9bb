#include "gpu/support/array.h"

#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/half.h"
#include "gpu/support/gpu.h"

/* A sum of 1,024 products of these stays below 2,048, up to which f16 holds every integer. */
enum { LARGEST_ELEMENT = 3 };
enum { POISON_BYTE = 0xff };

static size_t size_in_bytes(const struct array *array)
{
    return array->count * array->tensor.dtype.bits / 8;
}

static void upload(const struct array *array)
{
    const void *elements = array->values;
    if (array->tensor.dtype.bits == 16) {
        uint16_t (*encode)(double) =
            array->tensor.dtype.code == TC_BF16.code ? bf16_from_double : f16_from_double;
        uint16_t *encoded = scratch_memory(size_in_bytes(array));
        for (size_t i = 0; i < array->count; i++) {
            encoded[i] = encode(array->values[i]);
        }
        elements = encoded;
    }
    assert_cuda(cudaMemcpy(array->tensor.data, elements, size_in_bytes(array), cudaMemcpyDefault));
    assert_cuda(cudaStreamSynchronize(NULL));
}

/* The elements as the device holds them, to be freed. */
static void *download(const struct array *array)
{
    assert_true(array->count > 0);
    void *elements = test_malloc(size_in_bytes(array));
    assert_cuda(cudaMemcpy(elements, array->tensor.data, size_in_bytes(array), cudaMemcpyDefault));
    return elements;
}

double real_at(const void *elements, tc_dtype dtype, size_t index)
{
    if (dtype.code == TC_BF16.code) {
        return bf16_to_double(((const uint16_t *)elements)[index]);
    }
    assert_int_equal(dtype.code, TC_F32.code);
    if (dtype.bits == 16) {
        return f16_to_double(((const uint16_t *)elements)[index]);
    }
    assert_int_equal(dtype.bits, 32);
    return ((const float *)elements)[index];
}

/* An empty array has NULL for its data. */
static struct array *allocate(tc_dtype dtype, int ndim, int64_t rows, int64_t columns)
{
    struct array *array = scratch_memory(sizeof *array);
    array->shape[0] = rows;
    array->shape[1] = columns;
    array->count = (size_t)(rows * columns);
    array->tensor = tc_cuda_tensor(NULL, 0, dtype, ndim, array->shape);
    if (array->count > 0) {
        assert_cuda(cudaMalloc(&array->tensor.data, size_in_bytes(array)));
    }
    return array;
}

static struct array *make_input(struct array *array)
{
    unsigned short generator[3];
    assert_int_equal(getentropy(generator, sizeof generator), 0);
    array->values = scratch_memory(array->count * sizeof(float));
    for (size_t i = 0; i < array->count; i++) {
        long element = nrand48(generator) % (2 * LARGEST_ELEMENT + 1) - LARGEST_ELEMENT;
        array->values[i] = (float)element;
    }
    if (array->count > 0) {
        upload(array);
    }
    return array;
}

static struct array *make_output(struct array *array)
{
    array->values = scratch_memory(array->count * sizeof(float));
    poison(array);
    return array;
}

struct array *random_vector(tc_dtype dtype, int64_t length)
{
    return make_input(allocate(dtype, 1, length, 1));
}

struct array *random_matrix(tc_dtype dtype, int64_t rows, int64_t columns)
{
    return make_input(allocate(dtype, 2, rows, columns));
}

struct array *output_vector(tc_dtype dtype, int64_t length)
{
    return make_output(allocate(dtype, 1, length, 1));
}

struct array *output_matrix(tc_dtype dtype, int64_t rows, int64_t columns)
{
    return make_output(allocate(dtype, 2, rows, columns));
}

struct array *another_output(const struct array *output)
{
    const tc_tensor *tensor = &output->tensor;
    struct array *other = allocate(tensor->dtype, tensor->ndim, output->shape[0], output->shape[1]);
    other->values = output->values;
    poison(other);
    return other;
}

void poison(const struct array *output)
{
    if (output->count > 0) {
        assert_cuda(cudaMemset(output->tensor.data, POISON_BYTE, size_in_bytes(output)));
        assert_cuda(cudaStreamSynchronize(NULL));
    }
}

void assert_holds_values(const struct array *output)
{
    void *elements = download(output);
    for (size_t i = 0; i < output->count; i++) {
        double actual = real_at(elements, output->tensor.dtype, i);
        if (actual != output->values[i]) {
            fail_test("element %zu of %zu is %g, expected %g", i, output->count, actual,
                      output->values[i]);
        }
    }
    test_free(elements);
}

void assert_still_poisoned(const struct array *output)
{
    void *elements = download(output);
    for (size_t i = 0; i < output->count; i++) {
        if (!isnan(real_at(elements, output->tensor.dtype, i))) {
            fail_test("element %zu of %zu was written", i, output->count);
        }
    }
    test_free(elements);
}
