/*
 * How a kernel's tensors correspond to arrays. A vector's lanes are a last axis of their own, and
 * sub-byte elements are packed into u8 along the last axis.
 */
#ifndef TOOL_DATA_TENSOR_VIEW_H
#define TOOL_DATA_TENSOR_VIEW_H

#include "array.h"

/* Fails for sub-byte elements whose rows are not whole, consecutive bytes. */
tc_status tensor_as_array(const tc_shape *tensor, void *data, struct array *array);

/*
 * The compact tensor that `array` makes for a parameter of dtype `wanted`. If the array cannot
 * stand for that dtype, the tensor keeps the array's own, for the signature's check to refuse.
 */
tc_status tensor_from_array(const struct array *array, tc_dtype wanted, tc_shape *tensor);

/* Whether filling that tensor rounds the array's values. */
bool tensor_rounds(const struct array *array, tc_dtype wanted);

/* Copies `array` into a tensor of the dtype and shape that tensor_from_array gave for it. */
tc_status tensor_fill(const tc_shape *tensor, void *data, const struct array *array);

/* Sets the strides and the size. False if they would overflow. */
bool tensor_make_compact(tc_shape *tensor);

/* Such as "f16[4, 1024]". */
const char *tensor_text(const tc_shape *tensor);

#endif
