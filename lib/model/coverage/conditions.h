/*
 * Formulas that hold wherever a variant takes a sweep's call. They need not be enough, so one that
 * cannot be stated, or that there is no room for, is left out.
 */
#ifndef TC_MODEL_COVERAGE_CONDITIONS_H
#define TC_MODEL_COVERAGE_CONDITIONS_H

#include "model/coverage/sweep.h"

enum { MAX_CONDITIONS = 64 };

struct conditions {
    const struct expr *items[MAX_CONDITIONS];
    size_t count;
};

void conditions_derive(const struct signature *variant, const struct sweep *sweep,
                       struct arena *arena, struct conditions *conditions);

#endif
