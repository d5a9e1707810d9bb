/* What the tuner has to say at the end. */
#ifndef TOOL_TUNE_SUMMARY_H
#define TOOL_TUNE_SUMMARY_H

#include "tuning.h"

/* If nothing was to be measured, they end with the candidates. */
json_t *summary_facts(const struct tuning *tuning);

void summary_print(const json_t *facts);

#endif
