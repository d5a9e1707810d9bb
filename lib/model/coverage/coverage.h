/* Which calls of a sweep a variant takes. */
#ifndef TC_MODEL_COVERAGE_COVERAGE_H
#define TC_MODEL_COVERAGE_COVERAGE_H

#include "model/coverage/sweep.h"

enum { WORD_BITS = 64 };

/* `gaps` has a bit for each value, from the lowest of word 0. Clears those that `variant` takes. */
void coverage_strike(const struct signature *variant, const struct sweep *sweep,
                     int max_shared_memory, uint64_t *gaps);

#endif
