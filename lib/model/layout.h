/* Where a parameter's elements lie, once the symbols have values. */
#ifndef TC_MODEL_LAYOUT_H
#define TC_MODEL_LAYOUT_H

#include "model/signature.h"

struct layout {
    tc_shape shape;
    int64_t span; /* elements from the first to the last, inclusive; 0 if empty */
};

/* False if a dimension is negative or the arithmetic fails. */
bool layout_of(const struct param *param, const int64_t *words, struct layout *layout);

/* Just the bytes that it spans, which is quicker. Fails likewise. */
bool layout_bytes(const struct param *param, const int64_t *words, size_t *bytes);

size_t layout_alignment(const struct param *param, bool on_gpu);

struct workspace_need {
    size_t bytes;
    size_t alignment;
};

/* Sets each workspace parameter's word to its address, counting from `base`. */
bool layout_workspace(const struct signature *signature, bool on_gpu, const void *base,
                      int64_t *words, struct workspace_need *need);

static inline int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline uintptr_t tensor_address(const tc_tensor *tensor)
{
    return (uintptr_t)tensor->data + tensor->byte_offset;
}

static inline bool device_is_pinned(tc_device device)
{
    return device.device_type == TC_DEVICE_CUDA_PINNED ||
           device.device_type == TC_DEVICE_ROCM_PINNED;
}

/* Whether a well-formed tensor's elements take less than 2 GiB. */
bool tensor_is_small(const tc_tensor *tensor);

bool tensor_is_well_formed(const tc_tensor *tensor);
bool tensor_is_empty(const tc_tensor *tensor);
bool tensor_is_compact(const tc_tensor *tensor);
int64_t tensor_compact_stride(const tc_tensor *tensor, int axis);

#endif
