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
