#include "model/sieve.h"

#include "model/layout.h"

enum { MASK_BITS = 8, MASK = 0xff };

/* Stored in indexes: a change here needs a new index magic. */
static uint32_t summarise(uint32_t mask, const int64_t *shape, int ndim)
{
    uint64_t hash = 0;
    for (int axis = 0; axis < ndim && axis < TC_MAX_RANK; axis++) {
        if (mask >> axis & 1) {
            hash = (hash + (uint64_t)shape[axis]) * UINT64_C(0x9e3779b97f4a7c15);
        }
    }
    return (uint32_t)(hash >> 40) << MASK_BITS | mask;
}

struct sieve sieve_of(const struct signature *signature)
{
    struct sieve sieve = {0};
    for (size_t i = 0; i < SIEVE_PARAMS && i < signature->positional_count; i++) {
        const struct param *param = signature->positional[i];
        int64_t shape[TC_MAX_RANK] = {0};
        uint32_t mask = 0;
        /* A sub-byte tensor may come packed, with another shape. */
        for (int axis = 0; axis < param->info.ndim && param->info.dtype.bits >= 8; axis++) {
            if (param->shape[axis]->operation == EXPR_NUMBER) {
                mask |= 1U << axis;
                shape[axis] = param->shape[axis]->number;
            }
        }
        sieve.params[i] = summarise(mask, shape, param->info.ndim);
    }
    return sieve;
}

struct sifter sifter_start(const tc_arg *args, size_t nargs)
{
    struct sifter sifter = {0};
    for (size_t i = 0; i < SIEVE_PARAMS && i < nargs; i++) {
        if (args[i].kind == TC_ARG_TENSOR && tensor_is_well_formed(args[i].value.tensor)) {
            sifter.tensors[i] = args[i].value.tensor;
        }
    }
    return sifter;
}

bool sifter_passes(struct sifter *sifter, const struct sieve *sieve)
{
    for (size_t i = 0; i < SIEVE_PARAMS; i++) {
        const tc_tensor *tensor = sifter->tensors[i];
        uint32_t *latest = &sifter->latest.params[i];
        uint32_t mask = sieve->params[i] & MASK;
        if (!tensor) {
            continue;
        }
        if ((*latest & MASK) != mask) {
            *latest = summarise(mask, tensor->shape, tensor->ndim);
        }
        if (*latest != sieve->params[i]) {
            return false;
        }
    }
    return true;
}
