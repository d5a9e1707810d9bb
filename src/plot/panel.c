#include "panel.h"

#include <math.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "scale.h"

enum { STRIP_HEIGHT = 20, LATENCY_HEIGHT = 250, RATIO_HEIGHT = 140, GAP = 12 };
enum { AXIS_WIDTH = 84, LISTED_AXIS_WIDTH = 140, MAX_SHAPE_LABEL = 40, MARKER_ROOM = 14 };
enum { CROWDED_MARKERS = 8 };

/* On a log axis, five per cent is too little to see. So ratios get a graph, within these bounds. */
#define LOWEST_RATIO 0.5
#define HIGHEST_RATIO 2.0

struct drawing {
    struct text *svg;
    const struct chart *chart;
    const struct panel *panel;
    double left;
    double width;
    double *places; /* of the spots, from the left */
};

struct graph {
    struct box box;
    struct scale scale;
    bool shows_ratios;
};

static void place_spots(struct drawing *drawing)
{
    const struct panel *panel = drawing->panel;
    double low = panel->spots[0].x;
    double high = panel->spots[panel->count - 1].x;
    double median = panel->spots[(panel->count - 1) / 2].x;
    bool is_log =
        drawing->chart->axis && low > 0 && median < (sqrt(low * high) + (low + high) / 2) / 2;
    struct scale scale = scale_around(low, high, is_log, fmax(0.5 / (double)panel->count, 0.015));
    drawing->places = allocate(panel->count, sizeof *drawing->places);
    for (size_t i = 0; i < panel->count; i++) {
        drawing->places[i] = scale_place(&scale, panel->spots[i].x) * drawing->width;
    }
}

/* Where the band of a spot starts: half way from the one before. */
static double edge_before(const struct drawing *drawing, size_t index)
{
    if (index == 0 || index == drawing->panel->count) {
        return drawing->left + (index == 0 ? 0 : drawing->width);
    }
    return drawing->left + (drawing->places[index - 1] + drawing->places[index]) / 2;
}

/* The first spot after `first` that another kernel wins. */
static size_t end_of_reign(const struct panel *panel, size_t first)
{
    size_t end = first + 1;
    while (end < panel->count && panel->spots[end].winner == panel->spots[first].winner) {
        end++;
    }
    return end;
}

static void draw_strip(const struct drawing *drawing, double top)
{
    const struct panel *panel = drawing->panel;
    double baseline = top + STRIP_HEIGHT - 6;
    svg_text(drawing->svg, (struct point){drawing->left - 8, baseline}, "end quiet", "winner",
             SIZE_MAX);
    for (size_t first = 0; first < panel->count; first = end_of_reign(panel, first)) {
        const struct series *winner = panel->spots[first].winner;
        size_t end = end_of_reign(panel, first);
        double left = edge_before(drawing, first);
        double width = edge_before(drawing, end) - left;
        svg_box(drawing->svg, (struct box){left, top, width, STRIP_HEIGHT},
                format("strip %s", svg_classes(winner)),
                format("%s, from %s to %s", winner ? winner->label : "no winner",
                       panel->spots[first].label, panel->spots[end - 1].label));
        const char *number = winner ? format("%zu", winner->number) : "\u2013";
        if (width > (double)((count_characters(number) + 1) * CHARACTER_WIDTH)) {
            svg_text(drawing->svg, (struct point){left + width / 2, baseline}, "middle heading",
                     number, SIZE_MAX);
        }
    }
}

static void draw_bands(const struct drawing *drawing, struct box box)
{
    const struct panel *panel = drawing->panel;
    for (size_t first = 0; first < panel->count; first = end_of_reign(panel, first)) {
        const struct series *winner = panel->spots[first].winner;
        double left = edge_before(drawing, first);
        double width = edge_before(drawing, end_of_reign(panel, first)) - left;
        if (winner) {
            svg_box(drawing->svg, (struct box){left, box.top, width, box.height},
                    format("band %s", svg_classes(winner)), NULL);
        }
        if (first > 0 && width >= MARKER_ROOM) {
            svg_line(drawing->svg, (struct point){left, box.top},
                     (struct point){left, box.top + box.height}, "takeover");
        }
    }
}

/* 0 if there is none. */
static double value_at(const struct series *series, const struct spot *spot, bool as_ratio)
{
    double latency = series->latencies[spot->shape];
    if (!as_ratio) {
        return latency;
    }
    return spot->winner ? latency / spot->winner->latencies[spot->shape] : 0;
}

/* The losers have no say in it, and may run off the top. */
static struct scale fit_scale(const struct drawing *drawing, bool of_ratios)
{
    double low = INFINITY;
    double high = 0;
    for (size_t i = 0; i < drawing->chart->series_count; i++) {
        const struct series *series = drawing->chart->series[i];
        for (size_t j = 0; series->kind != SERIES_LOSER && j < drawing->panel->count; j++) {
            double value = value_at(series, &drawing->panel->spots[j], of_ratios);
            low = value > 0 ? fmin(low, value) : low;
            high = fmax(high, value);
        }
    }
    if (of_ratios || high == 0) {
        low = fmax(fmin(low, 1), LOWEST_RATIO);
        return scale_around(low, fmin(fmax(high, 1.2), HIGHEST_RATIO), false, 0.08);
    }
    return scale_around(low, fmax(high, 1.2 * low), true, 0.05);
}

static double height_of(const struct graph *graph, double value)
{
    return (1 - scale_place(&graph->scale, value)) * graph->box.height;
}

static bool is_crowded(const struct drawing *drawing)
{
    return (double)(drawing->panel->count * MARKER_ROOM) > drawing->width;
}

static void draw_series(const struct drawing *drawing, const struct graph *graph,
                        const struct series *series)
{
    const struct panel *panel = drawing->panel;
    size_t period = is_crowded(drawing) ? panel->count / CROWDED_MARKERS : 1;
    struct text path = {0};
    struct text markers = {0};
    bool is_joined = false;
    for (size_t i = 0; i < panel->count; i++) {
        const struct spot *spot = &panel->spots[i];
        double value = value_at(series, spot, graph->shows_ratios);
        if (value == 0) {
            is_joined = false;
            continue;
        }
        struct point at = {drawing->places[i], height_of(graph, value)};
        text_add(&path, "%c%.1f %.1f", is_joined ? 'L' : 'M', at.x, at.y);
        bool is_alone = !is_joined && (i + 1 == panel->count ||
                                       value_at(series, spot + 1, graph->shows_ratios) == 0);
        bool is_due = series->kind == SERIES_WINNER && (i + 3 * series->number) % period == 0;
        if (is_alone || is_due) {
            svg_marker(&markers, at, series, spot->winner == series);
        }
        is_joined = true;
    }
    if (path.length > 0) {
        text_add(drawing->svg, "<path class=\"line %s\" d=\"%s\"/>\n%s", svg_classes(series),
                 text_view(&path), text_view(&markers));
    }
    text_free(&path);
    text_free(&markers);
}

/* Drawn last, so that no rival hides them. In a crowd, only where a winner takes over. */
static void mark_wins(const struct drawing *drawing, const struct graph *graph)
{
    for (size_t i = 0; i < drawing->panel->count; i++) {
        const struct spot *spot = &drawing->panel->spots[i];
        bool takes_over = i == 0 || spot[-1].winner != spot->winner;
        if (spot->winner && (takes_over || !is_crowded(drawing))) {
            double y = height_of(graph, value_at(spot->winner, spot, graph->shows_ratios));
            svg_marker(drawing->svg, (struct point){drawing->places[i], y}, spot->winner, true);
        }
    }
}

static void draw_grid(const struct drawing *drawing, const struct graph *graph)
{
    const struct box *box = &graph->box;
    double ticks[MAX_TICKS];
    size_t count = scale_ticks(&graph->scale, ticks);
    for (size_t i = 0; i < count; i++) {
        double y = box->top + height_of(graph, ticks[i]);
        svg_line(drawing->svg, (struct point){box->left, y},
                 (struct point){box->left + box->width, y}, "grid");
        svg_text(drawing->svg, (struct point){box->left - 8, y + 4}, "end",
                 graph->shows_ratios ? format("%g\u00d7", ticks[i]) : duration_text(ticks[i]),
                 SIZE_MAX);
    }
    svg_box(drawing->svg, *box, "line frame", NULL);
    text_add(drawing->svg,
             "<text class=\"middle quiet\" transform=\"translate(%.1f %.1f) rotate(-90)\">%s"
             "</text>\n",
             box->left - AXIS_WIDTH + PAGE_MARGIN, box->top + box->height / 2,
             graph->shows_ratios ? "ratio to the winner" : "latency");
}

static double draw_graph(const struct drawing *drawing, double top, bool shows_ratios)
{
    struct box box = {drawing->left, top, drawing->width,
                      shows_ratios ? RATIO_HEIGHT : LATENCY_HEIGHT};
    const struct graph graph = {box, fit_scale(drawing, shows_ratios), shows_ratios};
    draw_bands(drawing, box);
    draw_grid(drawing, &graph);
    /* An inner svg clips what it holds. */
    text_add(drawing->svg, "<svg x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">\n", box.left,
             box.top, box.width, box.height);
    for (enum series_kind kind = SERIES_LOSER; kind <= SERIES_DISPATCH; kind++) {
        for (size_t i = 0; i < drawing->chart->series_count; i++) {
            if (drawing->chart->series[i]->kind == kind) {
                draw_series(drawing, &graph, drawing->chart->series[i]);
            }
        }
    }
    mark_wins(drawing, &graph);
    text_add(drawing->svg, "</svg>\n");
    return top + box.height;
}

/* The labels are values that were measured, as many as have room. */
static double label_axis(const struct drawing *drawing, double top)
{
    double taken = -INFINITY;
    for (size_t i = 0; i < drawing->panel->count; i++) {
        const char *label = format("%.0f", drawing->panel->spots[i].x);
        double x = drawing->left + drawing->places[i];
        double reach = (double)((count_characters(label) + 2) * CHARACTER_WIDTH) / 2;
        if (x - reach >= taken) {
            svg_line(drawing->svg, (struct point){x, top}, (struct point){x, top + 4}, "frame");
            svg_text(drawing->svg, (struct point){x, top + LINE_HEIGHT}, "middle", label, SIZE_MAX);
            taken = x + reach;
        }
    }
    struct point at = {drawing->left + drawing->width / 2, top + 2 * LINE_HEIGHT};
    svg_text(drawing->svg, at, "middle heading", drawing->chart->axis,
             (size_t)drawing->width / CHARACTER_WIDTH);
    return at.y;
}

static double label_shapes(const struct drawing *drawing, double top)
{
    const double drop_per_character = 0.8 * CHARACTER_WIDTH;
    double longest = 0;
    for (size_t i = 0; i < drawing->panel->count; i++) {
        const char *label = drawing->panel->spots[i].label;
        double x = drawing->left + drawing->places[i];
        svg_line(drawing->svg, (struct point){x, top}, (struct point){x, top + 4}, "frame");
        svg_slanted_text(drawing->svg, (struct point){x + 3, top + GAP}, label, MAX_SHAPE_LABEL);
        longest = fmax(longest, (double)count_characters(escape(label)));
    }
    return top + GAP + fmin(longest, MAX_SHAPE_LABEL) * drop_per_character;
}

double panel_draw(struct text *svg, const struct chart *chart, const struct panel *panel,
                  double top)
{
    struct drawing drawing = {svg, chart, panel,
                              .left = chart->axis ? AXIS_WIDTH : LISTED_AXIS_WIDTH};
    drawing.width = PAGE_WIDTH - PAGE_MARGIN - drawing.left;
    place_spots(&drawing);
    if (panel->title[0] != '\0') {
        svg_text(svg, (struct point){drawing.left, top + GAP}, "heading", panel->title,
                 (size_t)drawing.width / CHARACTER_WIDTH);
        top += LINE_HEIGHT + 2;
    }
    draw_strip(&drawing, top);
    double bottom = draw_graph(&drawing, top + STRIP_HEIGHT, false);
    if (chart->series_count > 1) {
        bottom = draw_graph(&drawing, bottom + GAP, true);
    }
    return chart->axis ? label_axis(&drawing, bottom) : label_shapes(&drawing, bottom);
}
