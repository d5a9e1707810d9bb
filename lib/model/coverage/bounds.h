/* What can be said of an expression in one symbol without trying each value. */
#ifndef TC_MODEL_COVERAGE_BOUNDS_H
#define TC_MODEL_COVERAGE_BOUNDS_H

#include "model/expr.h"

/* A range that holds every value of `expr` while the symbol is in `symbol`. False if unknown. */
bool expr_bounds(const struct expr *expr, struct range symbol, struct range *bounds);

/* A step of the symbol, up to `limit`, that never changes the value. 0 if none is known. */
int64_t expr_period(const struct expr *expr, int64_t limit);

#endif
