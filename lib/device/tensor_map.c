#include "device/tensor_map.h"

#include <string.h>

#include "base/error.h"
#include "base/seqlock.h"

enum {
    SPEC_WORDS = sizeof(struct tensor_map_spec) / sizeof(uint64_t),
    MAP_WORDS = sizeof(struct cu_tensor_map) / sizeof(uint64_t),
    SLOT_BITS = 10,
    STRIDE_ALIGNMENT = 16,
    STRIDE_BITS = 40
};

_Static_assert(offsetof(struct tensor_map_spec, device) + 4 == sizeof(struct tensor_map_spec),
               "a spec ends with no padding");

struct slot {
    _Alignas(64) struct seqlock lock;
    _Atomic uint64_t spec[SPEC_WORDS];
    _Atomic uint64_t map[MAP_WORDS];
};

static struct slot slots[1 << SLOT_BITS];

static struct slot *slot_for(const struct tensor_map_spec *spec)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (spec->address ^ spec->box[0] ^ spec->box[1] << 9) * spread;
    hash = (hash + spec->shape[0] + (spec->shape[1] << 20) + (spec->shape[2] << 40)) * spread;
    return &slots[hash >> (64 - SLOT_BITS)];
}

static uint64_t word_of(const struct tensor_map_spec *spec, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)spec + index * sizeof word, sizeof word);
    return word;
}

static bool recall(struct slot *slot, const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    uint64_t version;
    if (!seqlock_begin_read(&slot->lock, &version)) {
        return false;
    }
    uint64_t difference = 0;
#pragma GCC unroll 32
    for (size_t i = 0; i < SPEC_WORDS; i++) {
        difference |= seqlock_load(&slot->spec[i]) ^ word_of(spec, i);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < MAP_WORDS; i++) {
        map->words[i] = seqlock_load(&slot->map[i]);
    }
    return difference == 0 && seqlock_end_read(&slot->lock, version);
}

/* Gives way to any other writer. */
static void remember(struct slot *slot, const struct tensor_map_spec *spec,
                     const struct cu_tensor_map *map)
{
    if (!seqlock_begin_write(&slot->lock)) {
        return;
    }
    for (size_t i = 0; i < SPEC_WORDS; i++) {
        seqlock_store(&slot->spec[i], word_of(spec, i));
    }
    for (size_t i = 0; i < MAP_WORDS; i++) {
        seqlock_store(&slot->map[i], map->words[i]);
    }
    seqlock_end_write(&slot->lock);
}

/* The types that follow these are 32-bit reals, and packed ones of less than a byte. */
static uint64_t element_size(int type)
{
    static const uint8_t sizes[] = {
        [DRIVER_MAP_U8] = 1,  [DRIVER_MAP_U16] = 2, [DRIVER_MAP_U32] = 4, [DRIVER_MAP_I32] = 4,
        [DRIVER_MAP_U64] = 8, [DRIVER_MAP_I64] = 8, [DRIVER_MAP_F16] = 2, [DRIVER_MAP_F32] = 4,
        [DRIVER_MAP_F64] = 8, [DRIVER_MAP_BF16] = 2};
    if (type >= 0 && (size_t)type < sizeof sizes) {
        return sizes[type];
    }
    return type < DRIVER_MAP_FIRST_PACKED ? 4 : 1;
}

/* An axis of one element may come with any stride, but the driver checks that like the rest. */
static void settle_idle_strides(struct tensor_map_spec *spec)
{
    uint64_t compact = spec->shape[0] * element_size(spec->element_type);
    for (size_t axis = 1; axis < spec->rank; axis++) {
        uint64_t *stride = &spec->strides[axis - 1];
        bool is_allowed = *stride % STRIDE_ALIGNMENT == 0 && *stride >> STRIDE_BITS == 0;
        if (spec->shape[axis] == 1 && !is_allowed) {
            *stride = (compact + STRIDE_ALIGNMENT - 1) / STRIDE_ALIGNMENT * STRIDE_ALIGNMENT;
        }
        compact = *stride * spec->shape[axis];
    }
}

static tc_status judge_result(cu_result result, const char *function)
{
    tc_status status = driver_check(result, function);
    if (result == DRIVER_ERROR_INVALID_VALUE) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s; a tensor that the kernel copies with TMA must not be empty, and needs an "
                    "address and strides that are multiples of 16 bytes",
                    tc_last_error());
    }
    return status;
}

static tc_status ask_driver(const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    void *address = (void *)(uintptr_t)spec->address;
    if (spec->is_im2col) {
        cu_result result = driver.cuTensorMapEncodeIm2col(
            map, spec->element_type, spec->rank, address, spec->shape, spec->strides,
            spec->lower_corner, spec->upper_corner, spec->channels, spec->pixels, spec->steps,
            spec->interleave, spec->swizzle, spec->l2_promotion, spec->out_of_bounds_fill);
        return judge_result(result, "cuTensorMapEncodeIm2col");
    }
    cu_result result = driver.cuTensorMapEncodeTiled(
        map, spec->element_type, spec->rank, address, spec->shape, spec->strides, spec->box,
        spec->steps, spec->interleave, spec->swizzle, spec->l2_promotion, spec->out_of_bounds_fill);
    return judge_result(result, "cuTensorMapEncodeTiled");
}

/*
 * Up to CUDA 13.1 the driver sets a bit that can make TMA fault beside a small tensor. CUTLASS and
 * Triton clear it in the same way.
 */
static void work_round_driver(const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    enum { LAST_FAULTY_DRIVER = 13010, SMALL_TENSOR_BYTES = 128 * 1024, FAULTY_BIT = 21 };
    uint64_t span = spec->shape[0] * element_size(spec->element_type);
    for (size_t axis = 1; axis < spec->rank; axis++) {
        span += (spec->shape[axis] - 1) * spec->strides[axis - 1];
    }
    const struct device *device;
    if (span < SMALL_TENSOR_BYTES && device_find(spec->device, &device) == TC_OK &&
        device->driver_version <= LAST_FAULTY_DRIVER) {
        map->words[1] &= ~(UINT64_C(1) << FAULTY_BIT);
    }
}

tc_status tensor_map_encode(const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    struct slot *slot = slot_for(spec);
    if (recall(slot, spec, map)) {
        return TC_OK;
    }
    struct tensor_map_spec settled = *spec;
    settle_idle_strides(&settled);
    TRY(ask_driver(&settled, map));
    work_round_driver(spec, map);
    remember(slot, spec, map);
    return TC_OK;
}
