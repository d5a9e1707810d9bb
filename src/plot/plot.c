#include "plot.h"

#include <math.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "base/json.h"
#include "panel.h"
#include "scale.h"

enum { MAX_PANELS = 32, MAX_BARS = 20, MAX_LABEL_LINES = 3, MAX_TITLE = 80 };
enum { FULL_LINE = (PAGE_WIDTH - 2 * PAGE_MARGIN) / CHARACTER_WIDTH };
enum { KEY_WIDTH = 32, LABEL_LEFT = 200, BAR_WIDTH = 220 };
enum { LONGEST_BAR = 4 }; /* times the winner's; a longer one is drawn broken */

const struct option plot_option = {
    .name = "--plot",
    .value_name = "FILE",
    .help = "draw latency against shape there, as SVG",
};

/* Each of these draws from the baseline `y` down, and returns the next free one. */

static double draw_note(struct text *svg, const char *note, double y)
{
    svg_text(svg, (struct point){PAGE_MARGIN, y}, "quiet", note, FULL_LINE);
    return y + LINE_HEIGHT;
}

/* Configs often differ only at the end, so a label is wrapped before it is cut. */
static double draw_label(struct text *svg, const char *label, double left, double y)
{
    size_t limit = (size_t)((PAGE_WIDTH - PAGE_MARGIN - left) / (CHARACTER_WIDTH + 1));
    const char *rest = escape(label);
    for (int line = 1; line < MAX_LABEL_LINES && count_characters(rest) > limit; line++) {
        size_t most = length_of_characters(rest, limit);
        size_t length = most;
        while (length > 0 && rest[length] != ' ') {
            length--;
        }
        length = length > 0 ? length : most;
        svg_text(svg, (struct point){left, y}, "label", format("%.*s", (int)length, rest), limit);
        rest += length;
        y += LINE_HEIGHT;
    }
    svg_text(svg, (struct point){left, y}, "label", rest, limit);
    return y + LINE_HEIGHT;
}

static double draw_key(struct text *svg, const struct series *series, const char *label, double y)
{
    struct point start = {PAGE_MARGIN, y - 4};
    struct point after = {PAGE_MARGIN + KEY_WIDTH + 20, y};
    svg_line(svg, start, (struct point){start.x + KEY_WIDTH, start.y}, svg_classes(series));
    if (series && series->kind == SERIES_WINNER) {
        svg_marker(svg, (struct point){start.x + KEY_WIDTH / 2.0, start.y}, series, true);
        svg_text(svg, after, "end heading", format("%zu", series->number), SIZE_MAX);
        svg_text(svg, (struct point){after.x + 10, y}, "quiet",
                 format("wins %zu shape%s", series->wins, series->wins == 1 ? "" : "s"), SIZE_MAX);
    } else if (series && series->kind == SERIES_REFERENCE && !same_text(label, "reference")) {
        svg_text(svg, (struct point){after.x + 10, y}, "quiet", "reference", SIZE_MAX);
    }
    return draw_label(svg, label, LABEL_LEFT, y);
}

static double draw_legend(struct text *svg, const struct chart *chart, double y)
{
    for (size_t number = 1; number <= chart->winner_count; number++) {
        for (size_t i = 0; i < chart->series_count; i++) {
            if (chart->series[i]->number == number) {
                y = draw_key(svg, chart->series[i], chart->series[i]->label, y);
            }
        }
    }
    size_t losers = 0;
    for (size_t i = 0; i < chart->series_count; i++) {
        const struct series *series = chart->series[i];
        losers += series->kind == SERIES_LOSER;
        if (series->kind == SERIES_REFERENCE || series->kind == SERIES_DISPATCH) {
            y = draw_key(svg, series, series->label, y);
        }
    }
    if (losers > 0) {
        y = draw_key(svg, NULL, format("%zu that never win%s", losers, losers == 1 ? "s" : ""), y);
    }
    return y;
}

static double draw_panels(struct text *svg, const struct chart *chart, double y)
{
    size_t drawn = 0;
    y = draw_legend(svg, chart, y);
    for (size_t i = 0; i < chart->panel_count && i < MAX_PANELS; i++) {
        y = panel_draw(svg, chart, &chart->panels[i], y) + PAGE_MARGIN;
        drawn += chart->panels[i].count;
    }
    if (chart->unsolved_count > 0) {
        y = draw_note(svg,
                      format("No winner at %zu of the %zu shapes.", chart->unsolved_count,
                             chart->shape_count),
                      y);
    }
    if (drawn < chart->shape_count) {
        y = draw_note(svg,
                      format("Not drawn: %zu of the shapes. --json gives them all.",
                             chart->shape_count - drawn),
                      y);
    }
    return y;
}

/* One shape has no curve, so its kernels get a bar each. The facts list them fastest first. */
static double draw_bars(struct text *svg, const struct chart *chart, double y)
{
    const struct spot *spot = &chart->panels[0].spots[0];
    double best = spot->winner->latencies[0];
    size_t last = chart->series_count > MAX_BARS ? MAX_BARS - 1 : chart->series_count - 1;
    double longest = fmin(chart->series[last]->latencies[0], LONGEST_BAR * best);
    const double bar_left = PAGE_MARGIN + 130;
    size_t losers = 0;
    svg_text(svg, (struct point){PAGE_MARGIN, y}, "heading", spot->label, FULL_LINE);
    y += LINE_HEIGHT + 4;
    for (size_t i = 0; i < chart->series_count; i++) {
        const struct series *series = chart->series[i];
        double latency = series->latencies[0];
        if (series->kind == SERIES_LOSER && i > last) {
            losers++;
            continue;
        }
        svg_text(svg, (struct point){bar_left - 70, y}, "end", duration_text(latency), SIZE_MAX);
        svg_text(svg, (struct point){bar_left - 10, y}, series->wins ? "end heading" : "end quiet",
                 series->wins ? "winner" : format("%.2f\u00d7", latency / best), SIZE_MAX);
        svg_box(svg, (struct box){bar_left, y - 11, BAR_WIDTH * fmin(latency / longest, 1), 14},
                format("bar %s", svg_classes(series)), NULL);
        if (latency > longest) {
            svg_box(svg, (struct box){bar_left + BAR_WIDTH - 14, y - 12, 4, 16}, "page", NULL);
        }
        y = draw_label(svg, series->label, bar_left + BAR_WIDTH + 12, y) + 2;
    }
    return losers > 0 ? draw_note(svg, format("%zu more are slower.", losers), y) : y;
}

const char *plot_draw(const json_t *facts, const char *conditions)
{
    const struct chart chart = chart_from_facts(facts);
    const char *name = json_get_string(facts, "name");
    struct text svg = {0};
    double y = PAGE_MARGIN + 12;
    svg_text(&svg, (struct point){PAGE_MARGIN, y}, "title", name, MAX_TITLE);
    y = draw_note(&svg, format("%s; lower is better", conditions), y + LINE_HEIGHT + 2);
    y += LINE_HEIGHT / 2.0;
    if (chart.winner_count == 0) {
        y = draw_note(&svg, "No kernel passed at any shape.", y);
    } else {
        y = chart.shape_count == 1 ? draw_bars(&svg, &chart, y) : draw_panels(&svg, &chart, y);
    }
    return svg_finish(&svg, format("Latency of %s against shape", name), ceil(y));
}
