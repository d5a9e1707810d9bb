/* One run of shapes: a strip that names the winners, the latencies, and their ratios. */
#ifndef TOOL_PLOT_PANEL_H
#define TOOL_PLOT_PANEL_H

#include "svg.h"

/* Returns where it ends. */
double panel_draw(struct text *svg, const struct chart *chart, const struct panel *panel,
                  double top);

#endif
