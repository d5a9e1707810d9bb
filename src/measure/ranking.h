/* A study's facts as tables. */
#ifndef TOOL_MEASURE_RANKING_H
#define TOOL_MEASURE_RANKING_H

#include <jansson.h>

#include "../cli/command.h"

enum { DEFAULT_TOP = 5 };

extern const struct option top_option;

/* The first `top` candidates at each shape, and then all the winners. */
void ranking_print(const json_t *facts, size_t top);

#endif
