/* Finds a symbol that the shapes sweep. Where there is none, they are listed, quickest first. */
#include <math.h>
#include <stdlib.h>

#include "../cli/memory.h"
#include "../cli/values.h"
#include "chart.h"

enum { MAX_SWEEPS = 12, MIN_MEAN_SWEEP = 3, LISTED_PER_PANEL = 32 };

static void add_spot(struct panel *panel, struct spot spot)
{
    panel->spots = grow(panel->spots, panel->count, sizeof spot);
    panel->spots[panel->count++] = spot;
}

static void add_panel(struct chart *chart, const char *title)
{
    chart->panels = grow(chart->panels, chart->panel_count, sizeof *chart->panels);
    chart->panels[chart->panel_count++] = (struct panel){.title = title};
}

static int compare_spots(const void *a, const void *b)
{
    double left = ((const struct spot *)a)->x;
    double right = ((const struct spot *)b)->x;
    return (left > right) - (left < right);
}

/* The symbols that always equal `symbol`, as in a sweep of square matrices; it among them. */
static json_t *find_equals(const struct spot *spots, size_t count, const json_t *names,
                           const char *symbol)
{
    json_t *equals = new_object();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)names, name, value) {
        bool is_equal = true;
        for (size_t i = 0; is_equal && i < count; i++) {
            const json_t *own = json_object_get(spots[i].symbols, name);
            is_equal =
                !spots[i].winner || json_equal(own, json_object_get(spots[i].symbols, symbol));
        }
        if (is_equal) {
            set_flag(equals, name, true);
        }
    }
    return equals;
}

static const char *join_names(json_t *names)
{
    struct text text = {0};
    const char *name;
    json_t *value;
    json_object_foreach (names, name, value) {
        text_separate(&text, " = ");
        text_add(&text, "%s", name);
    }
    return finish(&text);
}

static const char *fixed_symbols(const struct spot *spot, const json_t *swept)
{
    struct text text = {0};
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)spot->symbols, name, value) {
        if (!json_object_get(swept, name)) {
            text_separate(&text, ", ");
            text_add(&text, "%s = %lld", name, json_integer_value(value));
        }
    }
    return finish(&text);
}

static bool sort_panels(const struct chart *chart)
{
    for (size_t i = 0; i < chart->panel_count; i++) {
        const struct panel *panel = &chart->panels[i];
        qsort(panel->spots, panel->count, sizeof *panel->spots, compare_spots);
        for (size_t j = 1; j < panel->count; j++) {
            if (panel->spots[j].x == panel->spots[j - 1].x) {
                return false;
            }
        }
    }
    return true;
}

/* A shape that no kernel admits has no symbols, and so no place along an axis. */
static bool try_sweep(struct chart *chart, const struct spot *spots, const json_t *names,
                      const char *symbol)
{
    json_t *swept = find_equals(spots, chart->shape_count, names, symbol);
    size_t placed = 0;
    chart->axis = join_names(swept);
    for (size_t i = 0; i < chart->shape_count && chart->panel_count <= MAX_SWEEPS; i++) {
        struct spot spot = spots[i];
        const json_t *value = json_object_get(spot.symbols, symbol);
        if (!value && spot.winner) {
            return false;
        }
        if (!value) {
            continue;
        }
        const char *title = fixed_symbols(&spot, swept);
        size_t panel = 0;
        while (panel < chart->panel_count && !same_text(chart->panels[panel].title, title)) {
            panel++;
        }
        if (panel == chart->panel_count) {
            add_panel(chart, title);
        }
        spot.x = json_number_value(value);
        add_spot(&chart->panels[panel], spot);
        placed++;
    }
    return chart->panel_count <= MAX_SWEEPS && placed >= MIN_MEAN_SWEEP * chart->panel_count &&
           sort_panels(chart);
}

static void list_shapes(struct chart *chart, struct spot *spots)
{
    size_t count = chart->shape_count;
    for (size_t i = 0; i < count; i++) {
        spots[i].x = spots[i].winner ? spots[i].winner->latencies[i] : INFINITY;
    }
    qsort(spots, count, sizeof *spots, compare_spots);
    size_t panel_count = (count + LISTED_PER_PANEL - 1) / LISTED_PER_PANEL;
    for (size_t i = 0; i < panel_count; i++) {
        size_t first = i * count / panel_count;
        size_t end = (i + 1) * count / panel_count;
        add_panel(chart, panel_count > 1 ? format("Shapes %zu to %zu", first + 1, end) : "");
        for (size_t j = first; j < end; j++) {
            spots[j].x = (double)j;
            add_spot(&chart->panels[i], spots[j]);
        }
    }
}

void chart_arrange(struct chart *chart, struct spot *spots)
{
    const json_t *names = NULL;
    for (size_t i = 0; !names && i < chart->shape_count; i++) {
        names = spots[i].winner ? spots[i].symbols : NULL;
    }
    const struct chart blank = *chart;
    const char *symbol;
    json_t *value;
    json_object_foreach ((json_t *)names, symbol, value) {
        struct chart trial = blank;
        if (try_sweep(&trial, spots, names, symbol) &&
            (!chart->axis || trial.panel_count < chart->panel_count)) {
            *chart = trial;
        }
    }
    if (!chart->axis) {
        list_shapes(chart, spots);
    }
}
