#include "judge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "../data/tensor_view.h"
#include "gpu_compare.h"

static double default_bound(tc_dtype dtype)
{
    switch (dtype.bits) {
    case 64:
        return 1e-9;
    case 32:
        return 1e-4;
    case 16:
        return dtype.code == DTYPE_BFLOAT ? 2e-2 : 1e-2;
    default:
        return 0.13;
    }
}

static struct comparison comparison_for(const tc_shape *shape, const struct tolerance *tolerance)
{
    return (struct comparison){
        .rtol = tolerance->rtol < 0 ? default_bound(shape->dtype) : tolerance->rtol,
        .atol = tolerance->atol < 0 ? default_bound(shape->dtype) : tolerance->atol,
    };
}

static tc_status compare_on_host(const struct test_buffers *buffers, const tc_shape *shape,
                                 const char *actual, const char *expected,
                                 struct comparison *comparison)
{
    const char *memories[] = {actual, expected};
    void *copies[2] = {0};
    struct array arrays[2];
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < 2; i++) {
        status = test_buffers_fetch(buffers, memories[i], shape->bytes, &copies[i]);
        if (status == TC_OK) {
            status = tensor_as_array(shape, copies[i], &arrays[i]);
        }
    }
    if (status == TC_OK) {
        array_compare(&arrays[0], &arrays[1], comparison);
    }
    free(copies[0]);
    free(copies[1]);
    return status;
}

static size_t element_count(const tc_shape *shape)
{
    size_t count = shape->dtype.lanes;
    for (int axis = 0; axis < shape->ndim; axis++) {
        count *= (size_t)shape->shape[axis];
    }
    return count;
}

static bool is_dense(const tc_shape *shape)
{
    return element_count(shape) * shape->dtype.bits == shape->bytes * 8;
}

static bool compare_on_gpu(const struct test_buffers *buffers, const tc_shape *shape,
                           const char *actual, const char *expected, struct comparison *comparison)
{
    tc_dtype lane = {shape->dtype.code, shape->dtype.bits, 1};
    return is_dense(shape) &&
           gpu_compare(buffers->processor, actual, expected, shape->bytes, lane, comparison);
}

static bool passes(const tc_shape *shape, const struct comparison *comparison,
                   const struct tolerance *tolerance)
{
    double allowed = tolerance->mismatches * (double)element_count(shape);
    return comparison->nans == 0 && (double)comparison->mismatches <= allowed;
}

static tc_status count_differences(const struct test_buffers *buffers, const tc_shape *shape,
                                   const char *actual, const char *expected,
                                   struct comparison *comparison)
{
    if (compare_on_gpu(buffers, shape, actual, expected, comparison)) {
        return TC_OK;
    }
    return compare_on_host(buffers, shape, actual, expected, comparison);
}

static tc_status have_same_bytes(const struct test_buffers *buffers, const char *a, const char *b,
                                 size_t size, bool *are_same)
{
    if (!buffers->processor->gpu) {
        *are_same = memcmp(a, b, size) == 0;
        return TC_OK;
    }
    const tc_shape bytes = {TC_U8, 1, {(int64_t)size}, {1}, size};
    struct comparison comparison = {0};
    tc_status status = count_differences(buffers, &bytes, a, b, &comparison);
    *are_same = comparison.mismatches == 0;
    return status;
}

static const char *index_text(const struct comparison *comparison)
{
    struct text text = {0};
    for (int axis = 0; axis < comparison->first_ndim; axis++) {
        text_separate(&text, ", ");
        text_add(&text, "%" PRId64, comparison->first_index[axis]);
    }
    return finish(&text);
}

static const char *explain(const struct operand *operand, const struct comparison *comparison)
{
    const char *name = operand->param->name;
    size_t count = element_count(&operand->shape);
    if (comparison->nans > 0) {
        return format("%zu of %zu elements of %s are NaN, as are those never written or only added "
                      "to; the first that differs is [%s]",
                      comparison->nans, count, name, index_text(comparison));
    }
    return format("%zu of %zu elements of %s differ: [%s] is %.9g, not %.9g",
                  comparison->mismatches, count, name, index_text(comparison),
                  comparison->first_actual, comparison->first_expected);
}

/* The GPU settles the usual case, which is a pass. The host finds where a failure lies. */
static tc_status judge_values(const struct test_buffers *buffers, size_t index,
                              const struct tolerance *tolerance, const char **fault)
{
    const struct operand *operand = &buffers->plan->operands[index];
    const struct guarded_buffer *buffer = &buffers->items[index];
    const tc_shape *shape = &operand->shape;
    struct comparison comparison = comparison_for(shape, tolerance);
    if (compare_on_gpu(buffers, shape, buffer->live, buffer->expected, &comparison) &&
        passes(shape, &comparison, tolerance) &&
        (element_is_real(shape->dtype) || comparison.mismatches == 0)) {
        return TC_OK;
    }
    TRY(compare_on_host(buffers, shape, buffer->live, buffer->expected, &comparison));
    if (!passes(shape, &comparison, tolerance)) {
        *fault = explain(operand, &comparison);
    }
    return TC_OK;
}

static tc_status check_guards(const struct test_buffers *buffers,
                              const struct guarded_buffer *buffer, bool *are_intact)
{
    const char *poison = buffer->initial - GUARD_SIZE;
    tc_status status =
        have_same_bytes(buffers, buffer->live - GUARD_SIZE, poison, GUARD_SIZE, are_intact);
    if (status != TC_OK || !*are_intact) {
        return status;
    }
    return have_same_bytes(buffers, buffer->live + buffer->size, poison, GUARD_SIZE, are_intact);
}

/* What lies between a view's elements is another tensor's. Undo the elements, and compare the rest.
 */
static tc_status check_gaps(const struct test_buffers *buffers, size_t index, bool *are_intact)
{
    const tc_shape *shape = &buffers->plan->operands[index].shape;
    void *before = NULL;
    void *after = NULL;
    struct array old_elements;
    struct array new_elements;
    tc_status status = test_buffers_fetch_initial(buffers, index, &before);
    if (status == TC_OK) {
        status = test_buffers_fetch(buffers, buffers->items[index].live, shape->bytes, &after);
    }
    if (status == TC_OK) {
        status = tensor_as_array(shape, before, &old_elements);
    }
    if (status == TC_OK) {
        status = tensor_as_array(shape, after, &new_elements);
    }
    if (status == TC_OK) {
        array_copy(&new_elements, &old_elements);
        *are_intact = memcmp(before, after, shape->bytes) == 0;
    }
    free(before);
    free(after);
    return status;
}

static tc_status judge_operand(const struct test_buffers *buffers, size_t index,
                               const struct tolerance *tolerance, const char **fault)
{
    const struct operand *operand = &buffers->plan->operands[index];
    const struct guarded_buffer *buffer = &buffers->items[index];
    const char *name = operand->param->name;
    bool is_intact = true;
    tc_status status = TC_OK;
    if (!operand_is_result(operand)) {
        status = have_same_bytes(buffers, buffer->live, buffer->initial, buffer->size, &is_intact);
        *fault = is_intact ? NULL : format("it changes its input %s", name);
        return status;
    }
    /* Variants that leave the same elements unwritten, or make the same ones NaN, agree. */
    bool is_identical = false;
    if (buffer->expected && buffers->expected_variant) {
        TRY(have_same_bytes(buffers, buffer->live, buffer->expected, buffer->size, &is_identical));
    }
    if (buffer->expected && !is_identical) {
        status = judge_values(buffers, index, tolerance, fault);
    }
    if (status == TC_OK && !*fault && !is_dense(&operand->shape)) {
        status = check_gaps(buffers, index, &is_intact);
        *fault = is_intact ? NULL : format("it writes between the elements of %s", name);
    }
    return status;
}

static tc_status judge_buffer(const struct test_buffers *buffers, size_t index,
                              const struct tolerance *tolerance, const char **fault)
{
    bool is_workspace = index == buffers->plan->operand_count;
    bool are_intact = true;
    tc_status status = check_guards(buffers, &buffers->items[index], &are_intact);
    if (!are_intact) {
        const char *name =
            is_workspace ? "the workspace" : buffers->plan->operands[index].param->name;
        *fault = format("it writes outside %s", name);
    }
    if (status != TC_OK || *fault || is_workspace) {
        return status;
    }
    return judge_operand(buffers, index, tolerance, fault);
}

tc_status judge_results(const struct test_buffers *buffers, const struct tolerance *tolerance,
                        const char **fault)
{
    *fault = NULL;
    for (size_t i = 0; !*fault && i < buffers->count; i++) {
        TRY(buffers->items[i].live ? judge_buffer(buffers, i, tolerance, fault) : TC_OK);
    }
    return TC_OK;
}

static tc_status judge_expectation(const struct test_buffers *buffers, size_t index,
                                   const struct tolerance *tolerance)
{
    const struct operand *operand = &buffers->plan->operands[index];
    const struct guarded_buffer *buffer = &buffers->items[index];
    struct comparison loose = comparison_for(&operand->shape, tolerance);
    struct comparison exact = {0};
    tc_status status = processor_set(buffers->processor, buffer->live, 0, buffer->size);
    if (status == TC_OK) {
        status =
            count_differences(buffers, &operand->shape, buffer->live, buffer->expected, &loose);
    }
    if (status == TC_OK && loose.nans > 0) {
        return fail(TC_ERROR_ARGUMENT,
                    "%zu of the expected elements of %s are NaN; correct the reference, or give "
                    "inputs that suit the kernel",
                    loose.nans, operand->param->name);
    }
    bool is_output = operand->param->role == TC_ROLE_OUT;
    if (status == TC_OK && is_output && passes(&operand->shape, &loose, tolerance)) {
        status =
            count_differences(buffers, &operand->shape, buffer->live, buffer->expected, &exact);
    }
    if (status == TC_OK && exact.mismatches > 0) {
        return fail(TC_ERROR_ARGUMENT,
                    "zeros would pass for %s, with atol %g and mismatches %g; tighten the "
                    "\"tolerance\"",
                    operand->param->name, loose.atol, tolerance->mismatches);
    }
    return status;
}

tc_status judge_expectations(const struct test_buffers *buffers, const struct tolerance *tolerance)
{
    for (size_t i = 0; i < buffers->plan->operand_count; i++) {
        TRY(buffers->items[i].expected ? judge_expectation(buffers, i, tolerance) : TC_OK);
    }
    return TC_OK;
}
