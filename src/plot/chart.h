/* What a plot shows, and in which panels, with nothing yet said of how it looks. */
#ifndef TOOL_PLOT_CHART_H
#define TOOL_PLOT_CHART_H

#include <jansson.h>
#include <stdbool.h>

enum series_kind { SERIES_LOSER, SERIES_WINNER, SERIES_REFERENCE, SERIES_DISPATCH };

/* A kernel. */
struct series {
    const char *label;
    enum series_kind kind;
    size_t number; /* of a winner, from 1 in order of appearance */
    size_t wins;
    double *latencies; /* in nanoseconds, for each shape; 0 where it was not timed */
};

struct spot {
    size_t shape; /* its index in the facts */
    const char *label;
    const json_t *symbols;
    double x;
    struct series *winner; /* or NULL */
};

struct panel {
    const char *title;  /* the symbols that are fixed in it */
    struct spot *spots; /* from left to right */
    size_t count;
};

struct chart {
    struct series **series;
    size_t series_count;
    size_t winner_count;
    size_t shape_count;
    size_t unsolved_count;
    const char *axis; /* the symbol along the bottom, or NULL if the shapes are just listed */
    struct panel *panels;
    size_t panel_count;
};

struct chart chart_from_facts(const json_t *facts);

/* Sets the axis and the panels. */
void chart_arrange(struct chart *chart, struct spot *spots);

#endif
