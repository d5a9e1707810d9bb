/* A tensor map here is a `struct fake_tensor_map`, from which a test can read what was asked. */
#include <string.h>

#include "support/fake_driver/internal.h"

_Static_assert(sizeof(struct fake_tensor_map) == sizeof(struct cu_tensor_map), "it fills a map");

enum { MAX_RANK = 5, MAP_ALIGNMENT = 64, TENSOR_ALIGNMENT = 16, STRIDE_BITS = 40 };

static cu_result finish(struct cu_tensor_map *map, struct fake_tensor_map *fake,
                        const uint64_t *shape, const uint64_t *strides, const uint32_t *steps)
{
    bool is_valid = (uintptr_t)map % MAP_ALIGNMENT == 0 && fake->address &&
                    (uintptr_t)fake->address % TENSOR_ALIGNMENT == 0;
    for (size_t axis = 0; axis < fake->rank; axis++) {
        fake->shape[axis] = (uint32_t)shape[axis];
        fake->steps[axis] = (uint8_t)steps[axis];
        is_valid &= shape[axis] > 0 && shape[axis] <= UINT64_C(1) << 32 && steps[axis] > 0;
    }
    for (size_t axis = 0; axis + 1 < fake->rank; axis++) {
        fake->strides[axis] = strides[axis];
        is_valid &= strides[axis] % TENSOR_ALIGNMENT == 0 && strides[axis] >> STRIDE_BITS == 0;
    }
    memcpy(map, fake, sizeof *fake);
    return is_valid ? DRIVER_SUCCESS : FAKE_ERROR_INVALID_VALUE;
}

static struct fake_tensor_map start(int type, uint32_t rank, void *address, int interleave,
                                    int swizzle, int l2_promotion, int fill)
{
    return (struct fake_tensor_map){
        .address = address,
        .flags = UINT64_MAX,
        .rank = (uint8_t)rank,
        .element_type = (uint8_t)type,
        .interleave = (uint8_t)interleave,
        .swizzle = (uint8_t)swizzle,
        .l2_promotion = (uint8_t)l2_promotion,
        .out_of_bounds_fill = (uint8_t)fill,
    };
}

static cu_result cuTensorMapEncodeTiled(struct cu_tensor_map *map, int type, uint32_t rank,
                                        void *address, const uint64_t *shape,
                                        const uint64_t *strides, const uint32_t *box,
                                        const uint32_t *steps, int interleave, int swizzle,
                                        int l2_promotion, int fill)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS || rank < 1 || rank > MAX_RANK) {
        return result != DRIVER_SUCCESS ? result : FAKE_ERROR_INVALID_VALUE;
    }
    struct fake_tensor_map fake =
        start(type, rank, address, interleave, swizzle, l2_promotion, fill);
    memcpy(fake.box, box, rank * sizeof *box);
    return finish(map, &fake, shape, strides, steps);
}

static cu_result cuTensorMapEncodeIm2col(struct cu_tensor_map *map, int type, uint32_t rank,
                                         void *address, const uint64_t *shape,
                                         const uint64_t *strides, const int *lower_corner,
                                         const int *upper_corner, uint32_t channels,
                                         uint32_t pixels, const uint32_t *steps, int interleave,
                                         int swizzle, int l2_promotion, int fill)
{
    cu_result result = enter_in_context(__func__);
    if (result != DRIVER_SUCCESS || rank < 3 || rank > MAX_RANK) {
        return result != DRIVER_SUCCESS ? result : FAKE_ERROR_INVALID_VALUE;
    }
    struct fake_tensor_map fake =
        start(type, rank, address, interleave, swizzle, l2_promotion, fill);
    fake.channels = channels;
    fake.pixels = pixels;
    for (size_t axis = 0; axis < rank - 2; axis++) {
        fake.lower_corner[axis] = (int16_t)lower_corner[axis];
        fake.upper_corner[axis] = (int16_t)upper_corner[axis];
    }
    return finish(map, &fake, shape, strides, steps);
}

struct fake_function tensor_map_functions[] = {
    {.name = "cuTensorMapEncodeTiled",
     .version = 12000,
     .address = (any_function)cuTensorMapEncodeTiled},
    {.name = "cuTensorMapEncodeIm2col",
     .version = 12000,
     .address = (any_function)cuTensorMapEncodeIm2col},
    {0},
};
