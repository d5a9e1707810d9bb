#include "model/layout.h"

#include <limits.h>

static bool evaluate_axes(const struct param *param, const int64_t *words, tc_shape *shape)
{
    int64_t compact_stride = 1;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        shape->strides[axis] = compact_stride;
        if (!expr_evaluate(param->shape[axis], words, &shape->shape[axis]) ||
            shape->shape[axis] < 0) {
            return false;
        }
        if (param->strides[axis] &&
            !expr_evaluate(param->strides[axis], words, &shape->strides[axis])) {
            return false;
        }
        compact_stride = saturating_product(compact_stride, shape->shape[axis]);
    }
    return true;
}

static bool measure_span(const tc_shape *shape, int64_t *span)
{
    for (int axis = 0; axis < shape->ndim; axis++) {
        if (shape->shape[axis] == 0) {
            *span = 0;
            return true;
        }
    }
    *span = 1;
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t reach = saturating_product(shape->shape[axis] - 1, shape->strides[axis]);
        if (reach < 0 || __builtin_add_overflow(*span, reach, span)) {
            return false;
        }
    }
    return true;
}

bool layout_of(const struct param *param, const int64_t *words, struct layout *layout)
{
    tc_shape *shape = &layout->shape;
    shape->dtype = param->info.dtype;
    shape->ndim = param->info.ndim;
    int64_t bits;
    if (!evaluate_axes(param, words, shape) || !measure_span(shape, &layout->span) ||
        __builtin_mul_overflow(layout->span, dtype_bits(shape->dtype), &bits)) {
        return false;
    }
    shape->bytes = ((size_t)bits + 7) / 8;
    return true;
}

size_t layout_alignment(const struct param *param, bool on_gpu)
{
    if (param->alignment != 0) {
        return param->alignment;
    }
    if (on_gpu) {
        return GPU_ALIGNMENT;
    }
    return param->info.dtype.bits > 8 ? param->info.dtype.bits / 8U : 1;
}

bool layout_bytes(const struct param *param, const int64_t *words, size_t *bytes)
{
    int64_t bits = dtype_bits(param->info.dtype);
    bool is_plain = !param->strides[0];
    for (int axis = 0; is_plain && axis < param->info.ndim; axis++) {
        int64_t extent;
        is_plain = expr_evaluate(param->shape[axis], words, &extent) && extent >= 0 &&
                   !__builtin_mul_overflow(bits, extent, &bits);
    }
    if (is_plain) {
        *bytes = ((size_t)bits + 7) / 8;
        return true;
    }
    struct layout layout;
    if (!layout_of(param, words, &layout)) {
        return false;
    }
    *bytes = layout.shape.bytes;
    return true;
}

bool layout_workspace(const struct signature *signature, bool on_gpu, const void *base,
                      int64_t *words, struct workspace_need *need)
{
    struct workspace_need total = {.alignment = 1};
    size_t bytes = 0;
    for (size_t i = 0; i < signature->param_count; i++) {
        const struct param *param = &signature->params[i];
        if (!param->is_workspace) {
            continue;
        }
        if ((!param->repeats_size && !layout_bytes(param, words, &bytes)) ||
            total.bytes > INT64_MAX) {
            return false;
        }
        size_t offset =
            (total.bytes + WORKSPACE_ALIGNMENT - 1) & ~(size_t)(WORKSPACE_ALIGNMENT - 1);
        words[param->slot] = (int64_t)((uintptr_t)base + offset);
        total.bytes = offset + bytes;
        size_t alignment = layout_alignment(param, on_gpu);
        total.alignment = alignment > total.alignment ? alignment : total.alignment;
    }
    *need = total;
    return true;
}

bool tensor_is_well_formed(const tc_tensor *tensor)
{
    if (!tensor || tensor->ndim < 0 || tensor->ndim > MAX_GIVEN_RANK ||
        (tensor->ndim > 0 && !tensor->shape)) {
        return false;
    }
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] < 0) {
            return false;
        }
    }
    return true;
}

bool tensor_is_empty(const tc_tensor *tensor)
{
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] == 0) {
            return true;
        }
    }
    return false;
}

int64_t tensor_compact_stride(const tc_tensor *tensor, int axis)
{
    int64_t stride = 1;
    for (int inner = axis + 1; inner < tensor->ndim; inner++) {
        stride = saturating_product(stride, tensor->shape[inner]);
    }
    return stride;
}

bool tensor_is_compact(const tc_tensor *tensor)
{
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] > 1 &&
            tensor->strides[axis] != tensor_compact_stride(tensor, axis)) {
            return tensor_is_empty(tensor);
        }
    }
    return true;
}

bool tensor_is_small(const tc_tensor *tensor)
{
    int64_t bits = dtype_bits(tensor->dtype);
    for (int axis = 0; axis < tensor->ndim; axis++) {
        bits = saturating_product(bits, tensor->shape[axis]);
    }
    return bits / CHAR_BIT <= INT32_MAX;
}
