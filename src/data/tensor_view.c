#include "tensor_view.h"

#include <inttypes.h>

#include "../cli/memory.h"
#include "npy_header.h"

static int total_bits(tc_dtype dtype)
{
    return dtype.bits * dtype.lanes;
}

/* The element of the array that holds a dtype. */
static tc_dtype unit_of(tc_dtype dtype)
{
    return dtype.bits < 8 ? TC_U8 : (tc_dtype){dtype.code, dtype.bits, 1};
}

static void add_lane_axis(struct array *array, int lanes)
{
    for (int axis = 0; axis < array->ndim; axis++) {
        array->strides[axis] *= lanes;
    }
    array->shape[array->ndim] = lanes;
    array->strides[array->ndim] = 1;
    array->ndim++;
}

static bool pack_last_axis(struct array *array, int per_byte)
{
    int last = array->ndim - 1;
    if (last < 0 || array->shape[last] % per_byte != 0 || array->strides[last] != 1) {
        return false;
    }
    array->shape[last] /= per_byte;
    for (int axis = 0; axis < last; axis++) {
        if (array->shape[axis] > 1 && array->strides[axis] % per_byte != 0) {
            return false;
        }
        array->strides[axis] /= per_byte;
    }
    return true;
}

tc_status tensor_as_array(const tc_shape *tensor, void *data, struct array *array)
{
    *array = (struct array){.data = data, .dtype = unit_of(tensor->dtype), .ndim = tensor->ndim};
    for (int axis = 0; axis < tensor->ndim; axis++) {
        array->shape[axis] = tensor->shape[axis];
        array->strides[axis] = tensor->strides[axis];
    }
    int bits = total_bits(tensor->dtype);
    if (bits > array->dtype.bits) {
        add_lane_axis(array, bits / array->dtype.bits);
    } else if (bits < 8 && !pack_last_axis(array, 8 / bits)) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "the rows of %s are not whole, consecutive bytes, so no .npy file can hold "
                    "them; choose a last dimension that is a multiple of %d",
                    tensor_text(tensor), 8 / bits);
    }
    return TC_OK;
}

bool tensor_rounds(const struct array *array, tc_dtype wanted)
{
    return array->dtype.code == DTYPE_FLOAT && element_is_real(wanted) && !npy_has_dtype(wanted);
}

/* Whether the array's integers are the bits of a dtype that NumPy lacks. */
static bool holds_bits_of(const struct array *array, tc_dtype wanted)
{
    bool is_integer = array->dtype.code == DTYPE_INT || array->dtype.code == DTYPE_UINT;
    return is_integer && !npy_has_dtype(wanted) && array->dtype.bits == unit_of(wanted).bits;
}

static bool stands_for(const struct array *array, tc_dtype wanted)
{
    if (total_bits(wanted) == 0) {
        return false;
    }
    return (wanted.bits >= 8 && same_dtype(array->dtype, unit_of(wanted))) ||
           tensor_rounds(array, wanted) || holds_bits_of(array, wanted);
}

/* Undoes tensor_as_array. False if the last axis does not allow that. */
static bool regroup(struct array *array, tc_dtype wanted)
{
    int bits = total_bits(wanted);
    int unit_bits = unit_of(wanted).bits;
    if (bits == unit_bits) {
        return true;
    }
    if (array->ndim == 0) {
        return false;
    }
    int64_t *last = &array->shape[array->ndim - 1];
    if (bits < unit_bits) {
        return !__builtin_mul_overflow(*last, unit_bits / bits, last);
    }
    array->ndim--;
    return *last == bits / unit_bits;
}

tc_status tensor_from_array(const struct array *array, tc_dtype wanted, tc_shape *tensor)
{
    struct array grouped = *array;
    if (array->is_opaque && wanted.bits > 0 && wanted.bits < 8) {
        return fail(TC_ERROR_ARGUMENT,
                    "it holds one element in each byte, as ml_dtypes saves them, but %s is packed; "
                    "pack it into uint8, the first element in the low bits",
                    dtype_text(wanted));
    }
    if (stands_for(array, wanted)) {
        grouped.dtype = wanted;
        if (!regroup(&grouped, wanted)) {
            return fail(TC_ERROR_ARGUMENT, "its last dimension must hold the %s of %s; reshape it",
                        wanted.bits < 8 ? "packed bytes" : "lanes", dtype_text(wanted));
        }
    }
    if (grouped.ndim > TC_MAX_RANK) {
        return fail(TC_ERROR_ARGUMENT, "it has more than %d dimensions; reshape it", TC_MAX_RANK);
    }
    *tensor = (tc_shape){.dtype = grouped.dtype, .ndim = grouped.ndim};
    for (int axis = 0; axis < grouped.ndim; axis++) {
        tensor->shape[axis] = grouped.shape[axis];
    }
    return tensor_make_compact(tensor) ? TC_OK : fail(TC_ERROR_ARGUMENT, "it is too large");
}

tc_status tensor_fill(const tc_shape *tensor, void *data, const struct array *array)
{
    struct array target;
    TRY(tensor_as_array(tensor, data, &target));
    struct array source = *array;
    if (holds_bits_of(array, tensor->dtype)) {
        source.dtype = target.dtype;
    }
    array_copy(&target, &source);
    return TC_OK;
}

bool tensor_make_compact(tc_shape *tensor)
{
    int64_t count = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        tensor->strides[axis] = count;
        if (__builtin_mul_overflow(count, tensor->shape[axis], &count)) {
            return false;
        }
    }
    int64_t bits;
    if (__builtin_mul_overflow(count, total_bits(tensor->dtype), &bits)) {
        return false;
    }
    tensor->bytes = ((size_t)bits + 7) / 8;
    return true;
}

const char *tensor_text(const tc_shape *tensor)
{
    struct text text = {0};
    text_add(&text, "%s[", dtype_text(tensor->dtype));
    for (int axis = 0; axis < tensor->ndim; axis++) {
        text_add(&text, "%s%" PRId64, axis > 0 ? ", " : "", tensor->shape[axis]);
    }
    text_add(&text, "]");
    return finish(&text);
}
