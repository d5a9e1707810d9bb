/* What can be said of an expression without trying each value of its symbols. */
#ifndef TC_MODEL_COVERAGE_BOUNDS_H
#define TC_MODEL_COVERAGE_BOUNDS_H

#include "model/expr.h"

/* A range that holds every value of `expr`. `symbols` has a range for each slot. False if unknown.
 */
bool expr_bounds(const struct expr *expr, const struct range *symbols, struct range *bounds);

/* Whether every value is plainly a multiple of `divisor`, which is positive. */
bool expr_is_multiple(const struct expr *expr, int64_t divisor);

/* A step of its one symbol, up to `limit`, that never changes the value. 0 if none is known. */
int64_t expr_period(const struct expr *expr, int64_t limit);

#endif
