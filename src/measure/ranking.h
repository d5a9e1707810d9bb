/* A benchmark's facts as tables. */
#ifndef TOOL_MEASURE_RANKING_H
#define TOOL_MEASURE_RANKING_H

#include <jansson.h>

#include <jansson.h>

/* The first `top` candidates at each shape, and then all the winners. */
void ranking_print(const json_t *facts, size_t top);

#endif
