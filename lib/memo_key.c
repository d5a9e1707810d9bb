/* Hashes a query. This runs on every warm lookup and dispatch, so each instruction counts. */
#include <math.h>
#include <string.h>

#include "memo.h"

__extension__ typedef unsigned __int128 wide_product;

/* Any real up to this fits every type of parameter. */
#define LARGEST_F16 65504.0

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    wide_product product = (wide_product)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load_word(const void *address)
{
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return word;
}

/* All that matters of an address: whether it is NULL, and how far it is aligned. */
static inline uint64_t address_class(uintptr_t address)
{
    uintptr_t capped = address | MAX_ALIGNMENT;
    return address == 0 ? 0 : capped & -capped;
}

static inline uint64_t mix_tensor(uint64_t hash, const tc_tensor *tensor)
{
    if (!tensor) {
        return mix(hash, TC_ARG_TENSOR);
    }
    uint64_t placing = tensor->data ? address_class(tensor_address(tensor)) : 0;
    hash = mix(hash, load_word((const char *)tensor + offsetof(tc_tensor, ndim)));
    hash = mix(hash, load_word(&tensor->device) ^ placing << 16);
    if (!tensor->shape) {
        return hash;
    }
    for (int64_t axis = 0; axis < tensor->ndim; axis++) {
        hash = mix(hash, (uint64_t)tensor->shape[axis]);
    }
    for (int64_t axis = 0; tensor->strides && axis < tensor->ndim; axis++) {
        hash = mix(hash, ~(uint64_t)tensor->strides[axis]);
    }
    return hash;
}

static uint64_t mix_other(uint64_t hash, const tc_arg *arg)
{
    hash = mix(hash, (uint64_t)arg->kind);
    switch (arg->kind) {
    case TC_ARG_POINTER:
        return mix(hash, address_class((uintptr_t)arg->value.pointer));
    case TC_ARG_INT:
        return mix(hash, (uint64_t)arg->value.integer);
    case TC_ARG_FLOAT:
        return fabs(arg->value.real) > LARGEST_F16 ? mix(hash, load_word(&arg->value.real)) : hash;
    case TC_ARG_WORKSPACE:
        return mix(mix(hash, address_class((uintptr_t)arg->value.pointer)), arg->size);
    default:
        return hash;
    }
}

/* The name is compared in full afterwards, so it need only spread the keys. */
static inline uint64_t spread_name(const char *name)
{
    uint64_t spread = 0;
    for (const unsigned char *byte = (const unsigned char *)name; *byte != 0; byte++) {
        spread = spread * 9 + *byte;
    }
    return spread;
}

uint64_t memo_key(const struct query *query)
{
    uint64_t hash =
        mix(mix(~query->cache->serial, (uint64_t)query->purpose << 32), spread_name(query->name));
    for (size_t i = 0; i < query->nargs; i++) {
        const tc_arg *arg = &query->args[i];
        hash =
            arg->kind == TC_ARG_TENSOR ? mix_tensor(hash, arg->value.tensor) : mix_other(hash, arg);
    }
    return hash;
}
