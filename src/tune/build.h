/* Builds candidates in parallel. */
#ifndef TOOL_TUNE_BUILD_H
#define TOOL_TUNE_BUILD_H

#include "candidate.h"

/* Gives each an entry or a failure. A failed build is no failure of the whole. */
tc_status build_all(const struct build_options *build_options, struct candidate *const *candidates,
                    size_t count);

#endif
