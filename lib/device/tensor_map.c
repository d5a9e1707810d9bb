#include "device/tensor_map.h"

#include <string.h>

#include "base/error.h"

enum {
    SPEC_WORDS = sizeof(struct tensor_map_spec) / sizeof(uint64_t),
    MAP_WORDS = sizeof(struct cu_tensor_map) / sizeof(uint64_t),
    SLOT_BITS = 10
};

_Static_assert(offsetof(struct tensor_map_spec, device) + 4 == sizeof(struct tensor_map_spec),
               "a spec ends with no padding");

/* A sequence lock: the version is odd during a write, and readers check that it stood still. */
struct slot {
    _Alignas(64) atomic_uint_fast64_t version;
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
    uint64_t version = atomic_load_explicit(&slot->version, memory_order_acquire);
    if (version == 0 || version % 2 != 0) {
        return false;
    }
    uint64_t difference = 0;
#pragma GCC unroll 32
    for (size_t i = 0; i < SPEC_WORDS; i++) {
        difference |= atomic_load_explicit(&slot->spec[i], memory_order_acquire) ^ word_of(spec, i);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < MAP_WORDS; i++) {
        map->words[i] = atomic_load_explicit(&slot->map[i], memory_order_acquire);
    }
    return difference == 0 && atomic_load_explicit(&slot->version, memory_order_relaxed) == version;
}

/* Gives way to any other writer. */
static void remember(struct slot *slot, const struct tensor_map_spec *spec,
                     const struct cu_tensor_map *map)
{
    uint_fast64_t version = atomic_load_explicit(&slot->version, memory_order_relaxed);
    if (version % 2 != 0 ||
        !atomic_compare_exchange_strong(&slot->version, &version, version + 1)) {
        return;
    }
    for (size_t i = 0; i < SPEC_WORDS; i++) {
        atomic_store_explicit(&slot->spec[i], word_of(spec, i), memory_order_release);
    }
    for (size_t i = 0; i < MAP_WORDS; i++) {
        atomic_store_explicit(&slot->map[i], map->words[i], memory_order_release);
    }
    atomic_store_explicit(&slot->version, version + 2, memory_order_release);
}

static tc_status ask_driver(const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    void *address = (void *)(uintptr_t)spec->address;
    if (spec->is_im2col) {
        cu_result result = driver.cuTensorMapEncodeIm2col(
            map, spec->element_type, spec->rank, address, spec->shape, spec->strides,
            spec->lower_corner, spec->upper_corner, spec->channels, spec->pixels, spec->steps,
            spec->interleave, spec->swizzle, spec->l2_promotion, spec->out_of_bounds_fill);
        return driver_check(result, "cuTensorMapEncodeIm2col");
    }
    cu_result result = driver.cuTensorMapEncodeTiled(
        map, spec->element_type, spec->rank, address, spec->shape, spec->strides, spec->box,
        spec->steps, spec->interleave, spec->swizzle, spec->l2_promotion, spec->out_of_bounds_fill);
    return driver_check(result, "cuTensorMapEncodeTiled");
}

tc_status tensor_map_encode(const struct tensor_map_spec *spec, struct cu_tensor_map *map)
{
    struct slot *slot = slot_for(spec);
    if (recall(slot, spec, map)) {
        return TC_OK;
    }
    if (ask_driver(spec, map) != TC_OK) {
        return fail(TC_ERROR_ARGUMENT,
                    "%s; a tensor that the kernel copies with TMA must not be empty, and needs an "
                    "address and strides that are multiples of 16 bytes",
                    tc_last_error());
    }
    remember(slot, spec, map);
    return TC_OK;
}
