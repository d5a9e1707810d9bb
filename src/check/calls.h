/* What calls the user's symbols stand for. A variant with a static m has no symbol to say so. */
#ifndef TOOL_CHECK_CALLS_H
#define TOOL_CHECK_CALLS_H

#include "axes.h"

/*
 * A signature from the variants with just these symbols. Only a program keeps its strides. If
 * `signature` is set, it is the user's, whose draft is the first variant; only its dtype may
 * change.
 */
tc_status calls_infer(const struct entries *variants, const struct axes *axes,
                      const char **signature);

#endif
