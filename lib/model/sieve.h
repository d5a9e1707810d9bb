/*
 * A summary of a variant's static dimensions, small enough to keep in an index. It rules most of a
 * name's variants out before their records are read, and never one that could fit.
 */
#ifndef TC_MODEL_SIEVE_H
#define TC_MODEL_SIEVE_H

#include "model/signature.h"

enum { SIEVE_PARAMS = 4 };

/* Per leading parameter: a mask of its static axes in the low byte, and their hash above it. */
struct sieve {
    uint32_t params[SIEVE_PARAMS];
};

struct sieve sieve_of(const struct signature *signature);

/* Remembers the hashes of the arguments, since neighbouring variants tend to share their masks. */
struct sifter {
    const tc_tensor *tensors[SIEVE_PARAMS];
    struct sieve latest;
};

struct sifter sifter_start(const tc_arg *args, size_t nargs);
bool sifter_passes(struct sifter *sifter, const struct sieve *sieve);

#endif
