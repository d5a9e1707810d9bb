/* The strokes that a plot is made of. Text goes in through here alone, and stays text. */
#ifndef TOOL_PLOT_SVG_H
#define TOOL_PLOT_SVG_H

#include "base/text.h"
#include "chart.h"

enum { PAGE_WIDTH = 960, PAGE_MARGIN = 24, LINE_HEIGHT = 18, CHARACTER_WIDTH = 7 };

struct point {
    double x;
    double y;
};

struct box {
    double left;
    double top;
    double width;
    double height;
};

/* Puts the style sheet and the background before `body`, and frees that. */
const char *svg_finish(struct text *body, const char *title, double height);

/* `classes` are those of the style sheet. Text is cut to `limit` characters, and whole on hover. */
void svg_text(struct text *svg, struct point at, const char *classes, const char *text,
              size_t limit);
void svg_slanted_text(struct text *svg, struct point end, const char *text, size_t limit);
void svg_line(struct text *svg, struct point from, struct point to, const char *classes);
void svg_box(struct text *svg, struct box box, const char *classes, const char *tooltip);

/* Each winner has a marker and a number as well as a colour. */
const char *svg_classes(const struct series *series);
void svg_marker(struct text *svg, struct point at, const struct series *series, bool is_filled);

#endif
