/* Random changes to an input, for the engine that has no libFuzzer to make them. */
#ifndef TEST_FUZZ_ENGINES_MUTATION_H
#define TEST_FUZZ_ENGINES_MUTATION_H

#include "base/os.h"

struct samples {
    struct bytes *items;
    size_t count;
};

/* Makes one change, for which it may borrow from `seeds` and `words`. The data is from malloc. */
void mutate(struct bytes *input, const struct samples *seeds, const struct samples *words);

#endif
