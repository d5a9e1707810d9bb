/* The descriptors through which kernels use the tensor memory accelerator. */
#ifndef TC_DEVICE_TENSOR_MAP_H
#define TC_DEVICE_TENSOR_MAP_H

#include "device/device.h"

enum { TENSOR_MAP_MAX_RANK = 5 };

/*
 * The arguments of the driver's two encoders, with the innermost axis first. Specs are compared
 * byte by byte, so there is no padding, and what is not used must be zero.
 */
struct tensor_map_spec {
    uint64_t address;
    uint64_t shape[TENSOR_MAP_MAX_RANK];
    uint64_t strides[TENSOR_MAP_MAX_RANK - 1]; /* in bytes, from the second axis on */
    uint32_t box[TENSOR_MAP_MAX_RANK];
    uint32_t steps[TENSOR_MAP_MAX_RANK];
    int32_t lower_corner[TENSOR_MAP_MAX_RANK - 2];
    int32_t upper_corner[TENSOR_MAP_MAX_RANK - 2];
    uint32_t channels;
    uint32_t pixels;
    uint32_t is_im2col; /* so the corners, channels and pixels count, and the box does not */
    uint32_t rank;
    int32_t element_type;
    int32_t interleave;
    int32_t swizzle;
    int32_t l2_promotion;
    int32_t out_of_bounds_fill;
    int32_t device;
};

/* Recent maps are remembered, without a lock. Fails with TC_ERROR_ARGUMENT. */
tc_status tensor_map_encode(const struct tensor_map_spec *spec, struct cu_tensor_map *map);

#endif
