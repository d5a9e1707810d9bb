/* Random changes to an input, whose data is from malloc. */
#ifndef TEST_FUZZ_ENGINES_MUTATION_H
#define TEST_FUZZ_ENGINES_MUTATION_H

#include "base/os.h"

struct samples {
    struct bytes *items;
    size_t count;
};

/* Makes one change, for which it may borrow from `seeds` and `words`. */
void mutate(struct bytes *input, const struct samples *seeds, const struct samples *words);

/* Puts an extreme, or a JSON value of another type, in place of a number in the text. */
void mutate_number(struct bytes *input);

#endif
