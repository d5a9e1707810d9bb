/* Formulas: expressions whose only symbol is the one being swept, which lies in word 0. */
#ifndef TC_MODEL_COVERAGE_FORMULA_H
#define TC_MODEL_COVERAGE_FORMULA_H

#include "model/signature.h"

/* NULL stands for a formula that is not known. It spreads, and running out of memory gives it. */
const struct expr *formula_number(struct arena *arena, int64_t number);
const struct expr *formula_variable(void);
const struct expr *formula_join(struct arena *arena, enum operation operation,
                                const struct expr *left, const struct expr *right);

/* The formula for each of a signature's symbols, by slot. */
struct meanings {
    const struct expr *of[FRAME_WORDS];
};

const struct expr *formula_from(struct arena *arena, const struct expr *expr,
                                const struct meanings *meanings);

#endif
