/* A benchmark's facts as a picture. */
#ifndef TOOL_PLOT_PLOT_H
#define TOOL_PLOT_PLOT_H

#include <jansson.h>

#include "../cli/command.h"

extern const struct option plot_option;

/* An SVG of latency against shape, which shows where each winner takes over. */
const char *plot_draw(const json_t *facts, const char *conditions);

#endif
