/* Hashes a query. This runs on every warm lookup and dispatch, so each instruction counts. */
#ifndef TC_DISPATCH_MEMO_KEY_H
#define TC_DISPATCH_MEMO_KEY_H

#include <math.h>
#include <string.h>

#include "dispatch/choose.h"

/* What was asked of a query. */
enum memo_question {
    MEMO_CHOICE,
    /*
     * A counting cache files its choices apart. The warm paths never find them, and so need no test
     * of whether to count.
     */
    MEMO_COUNTED_CHOICE,
    MEMO_ONLY_KERNEL,    /* of a name and a place in its list */
    MEMO_OPERATOR_ENTRY, /* of a name alone */
    MEMO_OPERATOR_PLAN
};

__extension__ typedef unsigned __int128 wide_product;

/* Any real up to this fits every type of parameter. */
#define LARGEST_F16 65504.0

/* Takes two words in one multiplication. The constants keep a small word from making a factor 0. */
static inline uint64_t mix_two(uint64_t hash, uint64_t first, uint64_t second)
{
    wide_product product = (wide_product)(hash ^ first) * (second ^ UINT64_C(0x9e3779b97f4a7c15));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return mix_two(hash, word, 0);
}

static inline uint64_t load_word(const void *address)
{
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return word;
}

static inline uint32_t load_half_word(const void *address)
{
    uint32_t half;
    memcpy(&half, address, sizeof half);
    return half;
}

/* All that matters of an address: whether it is NULL, and how far it is aligned. */
static inline uint64_t address_class(uintptr_t address)
{
    uintptr_t capped = address | MAX_ALIGNMENT;
    return address == 0 ? 0 : capped & -capped;
}

static inline uint64_t mix_axes(uint64_t hash, const int64_t *axes, int64_t count)
{
    for (; count >= 2; count -= 2, axes += 2) {
        hash = mix_two(hash, (uint64_t)axes[0], (uint64_t)axes[1]);
    }
    return count == 1 ? mix(hash, (uint64_t)axes[0]) : hash;
}

static inline uint64_t mix_layout(uint64_t hash, const tc_tensor *tensor)
{
    hash = mix_axes(hash, tensor->shape, tensor->ndim);
    return tensor->strides ? mix_axes(~hash, tensor->strides, tensor->ndim) : hash;
}

static inline uint64_t mix_tensor(uint64_t hash, const tc_tensor *tensor)
{
    if (__builtin_expect(!tensor, false)) {
        return mix(hash, TC_ARG_TENSOR);
    }
    uint64_t placing = load_word(&tensor->device);
    if (__builtin_expect(tensor->data != NULL, true)) {
        uintptr_t capped = tensor_address(tensor) | MAX_ALIGNMENT;
        placing ^= (capped & -capped) << 16;
    }
    hash = mix_two(hash, placing, load_word((const char *)tensor + offsetof(tc_tensor, ndim)));
    const int64_t *shape = tensor->shape;
    const int64_t *strides = tensor->strides;
    if (__builtin_expect(tensor->ndim != 2 || !shape, false)) {
        return shape && (uint32_t)tensor->ndim <= MAX_GIVEN_RANK ? mix_layout(hash, tensor) : hash;
    }
    hash = mix_two(hash, (uint64_t)shape[0], (uint64_t)shape[1]);
    if (__builtin_expect(!strides || (strides[1] == 1 && strides[0] == shape[1]), true)) {
        return hash;
    }
    return mix_two(~hash, (uint64_t)strides[0], (uint64_t)strides[1]);
}

static inline uint64_t mix_other(uint64_t hash, const tc_arg *arg)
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

enum { WORD = sizeof(uint64_t), HALF = sizeof(uint32_t) };

/* Two loads of each cover the usual name, where strcmp would be a call. */
static inline bool is_same_name(const char *known, const char *name, size_t length)
{
    if (name_with_text(known)->length != length) {
        return false;
    }
    if (length >= WORD && length <= 2UL * WORD) {
        return load_word(known) == load_word(name) &&
               load_word(known + length - WORD) == load_word(name + length - WORD);
    }
    return memcmp(known, name, length) == 0;
}

/* The name is compared in full afterwards, so it need only spread the keys. */
static inline uint64_t mix_name(uint64_t hash, const char *name, size_t length)
{
    const char *end = name + length;
    if (length >= WORD) {
        for (; __builtin_expect(length > 2UL * WORD, false); length -= WORD, name += WORD) {
            hash = mix(hash, load_word(name));
        }
        return mix_two(hash, load_word(name), load_word(end - WORD));
    }
    if (length >= HALF) {
        return mix_two(hash, load_half_word(name), load_half_word(end - HALF));
    }
    return mix(hash, length == 0 ? 0 : (uint64_t)(name[0] + name[1] * 0x100 + end[-1] * 0x10000));
}

/* A hash of everything in the query that can sway its answer. */
static inline uint64_t memo_key(const struct query *query, size_t name_length,
                                enum memo_question question)
{
    /* No serial reaches the question's bits, so a key is not met again after some refreshes. */
    uint64_t asked = (uint64_t)query->purpose + ((uint64_t)question << 60);
    uint64_t hash = mix_name(~(2 * cache_serial(query->cache) + asked), query->name, name_length);
    const tc_arg *arg = query->args;
    for (size_t left = query->nargs; left > 0; left--, arg++) {
        bool is_tensor = __builtin_expect(arg->kind == TC_ARG_TENSOR, true);
        hash = is_tensor ? mix_tensor(hash, arg->value.tensor) : mix_other(hash, arg);
    }
    return hash;
}

#endif
