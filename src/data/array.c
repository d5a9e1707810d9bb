#include "array.h"

#include <math.h>
#include <string.h>

/* Visits an array's elements in row-major order. */
struct cursor {
    const struct array *array;
    int64_t index[ARRAY_MAX_RANK];
    int64_t offset;
};

static void *next_element(struct cursor *cursor)
{
    const struct array *array = cursor->array;
    char *element = (char *)array->data + (size_t)cursor->offset * element_size(array->dtype);
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        if (++cursor->index[axis] < array->shape[axis]) {
            cursor->offset += array->strides[axis];
            break;
        }
        cursor->index[axis] = 0;
        cursor->offset -= (array->shape[axis] - 1) * array->strides[axis];
    }
    return element;
}

bool array_lay_out(struct array *array, enum array_order order, size_t *bytes)
{
    int64_t count = 1;
    for (int i = 0; i < array->ndim; i++) {
        int axis = order == ROW_MAJOR ? array->ndim - 1 - i : i;
        array->strides[axis] = count;
        if (__builtin_mul_overflow(count, array->shape[axis], &count)) {
            return false;
        }
    }
    return !__builtin_mul_overflow(count, element_size(array->dtype), bytes);
}

size_t array_count(const struct array *array)
{
    size_t count = 1;
    for (int axis = 0; axis < array->ndim; axis++) {
        count *= (size_t)array->shape[axis];
    }
    return count;
}

void array_copy(const struct array *to, const struct array *from)
{
    struct cursor writer = {.array = to};
    struct cursor reader = {.array = from};
    bool converts = !same_dtype(to->dtype, from->dtype);
    for (size_t left = array_count(to); left > 0; left--) {
        void *target = next_element(&writer);
        const void *source = next_element(&reader);
        if (converts) {
            element_store_real(to->dtype, target, element_load(from->dtype, source));
        } else {
            memcpy(target, source, element_size(to->dtype));
        }
    }
}

struct array_summary array_summarise(const struct array *array)
{
    struct array_summary summary = {.min = INFINITY, .max = -INFINITY};
    struct cursor reader = {.array = array};
    long double sum = 0; /* which no sum of doubles overflows */
    for (size_t left = array_count(array); left > 0; left--) {
        double value = element_load(array->dtype, next_element(&reader));
        if (isfinite(value)) {
            summary.finite_count++;
            summary.min = fmin(summary.min, value);
            summary.max = fmax(summary.max, value);
            sum += value;
        }
    }
    if (summary.finite_count > 0) {
        summary.mean = (double)(sum / summary.finite_count);
    }
    return summary;
}

static bool are_close(tc_dtype dtype, const void *actual, const void *expected,
                      const struct comparison *comparison)
{
    if (!element_is_real(dtype)) {
        return memcmp(actual, expected, element_size(dtype)) == 0;
    }
    double a = element_load(dtype, actual);
    double b = element_load(dtype, expected);
    return a == b ||
           (isfinite(a - b) && fabs(a - b) <= comparison->atol + comparison->rtol * fabs(b));
}

void array_compare(const struct array *actual, const struct array *expected,
                   struct comparison *comparison)
{
    struct cursor left = {.array = actual};
    struct cursor right = {.array = expected};
    size_t count = array_count(actual);
    *comparison =
        (struct comparison){comparison->rtol, comparison->atol, .first_ndim = actual->ndim};
    for (size_t i = 0; i < count; i++) {
        const void *a = next_element(&left);
        const void *b = next_element(&right);
        if (are_close(actual->dtype, a, b, comparison)) {
            continue;
        }
        double values[] = {element_load(actual->dtype, a), element_load(actual->dtype, b)};
        if (comparison->mismatches + comparison->nans == 0) {
            comparison->first_actual = values[0];
            comparison->first_expected = values[1];
            size_t rest = i;
            for (int axis = actual->ndim - 1; axis >= 0; axis--) {
                comparison->first_index[axis] = (int64_t)(rest % (size_t)actual->shape[axis]);
                rest /= (size_t)actual->shape[axis];
            }
        }
        bool is_nan = isnan(values[0]) || isnan(values[1]);
        comparison->nans += is_nan;
        comparison->mismatches += !is_nan;
    }
}
