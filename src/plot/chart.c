#include "chart.h"

#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"

/* `indices` has the place in the chart of each kernel seen so far. */
static struct series *find_or_add(struct chart *chart, json_t *indices, const json_t *result)
{
    const char *label = json_get_string(result, "label");
    const char *part = json_get_string(result, "part");
    const char *id = json_get_string(result, "id");
    const char *key = format("%s %s %s", part, id ? id : "", label);
    const json_t *index = json_object_get(indices, key);
    size_t place = index ? (size_t)json_integer_value(index) : chart->series_count;
    if (place < chart->series_count) {
        return chart->series[place];
    }
    struct series *series = allocate(1, sizeof *series);
    series->label = label;
    series->kind = same_text(part, "reference")  ? SERIES_REFERENCE
                   : same_text(part, "dispatch") ? SERIES_DISPATCH
                                                 : SERIES_LOSER;
    series->latencies = allocate(chart->shape_count, sizeof *series->latencies);
    set_integer(indices, key, (int64_t)place);
    chart->series = grow(chart->series, chart->series_count, sizeof(struct series *));
    chart->series[chart->series_count++] = series;
    return series;
}

static void take_results(struct chart *chart, json_t *indices, const json_t *results,
                         struct spot *spot)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const json_t *latency = json_object_get(result, "latency_ns");
        if (!json_is_number(latency)) {
            continue;
        }
        struct series *series = find_or_add(chart, indices, result);
        /* A time below the clock's resolution still needs a place on a log axis. */
        series->latencies[spot->shape] =
            json_number_value(latency) > 1 ? json_number_value(latency) : 1;
        if (get_flag(result, "won")) {
            series->kind = SERIES_WINNER;
            series->wins++;
            spot->winner = series;
        }
    }
    chart->unsolved_count += spot->winner == NULL;
}

static void number_winners(struct chart *chart)
{
    for (size_t i = 0; i < chart->panel_count; i++) {
        for (size_t j = 0; j < chart->panels[i].count; j++) {
            struct series *winner = chart->panels[i].spots[j].winner;
            if (winner && winner->number == 0) {
                winner->number = ++chart->winner_count;
            }
        }
    }
}

struct chart chart_from_facts(const json_t *facts)
{
    const json_t *shapes = json_object_get(facts, "shapes");
    struct chart chart = {.shape_count = json_array_size(shapes)};
    struct spot *spots = allocate(chart.shape_count + 1, sizeof *spots);
    json_t *indices = new_object();
    for (size_t i = 0; i < chart.shape_count; i++) {
        const json_t *shape = json_array_get(shapes, i);
        spots[i] = (struct spot){i, json_get_string(shape, "label"),
                                 .symbols = json_object_get(shape, "symbol_values")};
        take_results(&chart, indices, json_object_get(shape, "results"), &spots[i]);
    }
    chart_arrange(&chart, spots);
    number_winners(&chart);
    return chart;
}
