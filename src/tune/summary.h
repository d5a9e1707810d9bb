/* What the tuner has to say at the end. */
#ifndef TOOL_TUNE_SUMMARY_H
#define TOOL_TUNE_SUMMARY_H

#include "tuning.h"

/* Scripts read these keys, so add to them but never rename one. */
json_t *summary_facts(const struct tuning *tuning);

/* `top` is how many to rank at each shape. */
void summary_print(const json_t *facts, size_t top);

#endif
