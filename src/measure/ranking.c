#include "ranking.h"

#include <math.h>
#include <stdio.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "base/json.h"
#include "results.h"

static const char *show_share(const json_t *share)
{
    return format("%.1f%%", 100 * json_number_value(share));
}

static const char *show_ratio(const json_t *ratio)
{
    return format("%.3f", json_number_value(ratio));
}

static const char *rank_text(const json_t *result, size_t rank)
{
    return get_flag(result, "tied") ? "tie" : format("%zu", rank);
}

static void print_shape(const json_t *shape, size_t top)
{
    static const struct field columns[] = {
        {"RANK", "rank", NULL},
        {"LATENCY", "latency_ns", show_duration},
        {"/BEST", "ratio", show_ratio},
        {"SPREAD", "spread", show_share},
        {"RUNS", "runs", NULL},
        {"KERNEL", "label", NULL},
        {0},
    };
    const json_t *results = json_object_get(shape, "results");
    json_t *rows = keep_json(json_array());
    size_t ranked = 0;
    size_t others = 0;
    const char *first_reason = NULL;
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        bool is_candidate = same_text(json_get_string(result, "part"), "candidate");
        if (get_number(result, "latency_ns") == 0) {
            first_reason = first_reason ? first_reason : json_get_string(result, "reason");
            others += is_candidate;
        } else if (!is_candidate || ++ranked <= top) {
            json_t *row = add_row(rows);
            json_object_update(row, result);
            set_real(row, "ratio",
                     get_number(result, "latency_ns") / get_number(shape, "latency_ns"));
            set_text(row, "rank", is_candidate ? rank_text(result, ranked) : "");
        }
    }
    printf("%s\n", escape(json_get_string(shape, "label")));
    if (ranked == 0) {
        printf("Nothing passed%s%s\n\n", first_reason ? ": " : ".",
               escape(first_reason ? first_reason : ""));
        return;
    }
    print_table(columns, rows);
    if (ranked > top) {
        printf("%zu more ranked; --json lists them.\n", ranked - top);
    }
    if (others > 0) {
        printf("%zu not timed.\n", others);
    }
    printf("\n");
}

static void print_winners(const json_t *shapes)
{
    static const struct field columns[] = {
        {"SHAPE", "label", NULL},
        {"LATENCY", "latency_ns", show_duration},
        {"REFERENCE", "reference_latency_ns", show_duration},
        {"SPEED-UP", "speed_up", show_ratio},
        {"WINNER", "winner", NULL},
        {0},
    };
    json_t *rows = keep_json(json_array());
    double log_sum = 0;
    size_t compared = 0;
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        json_t *row = add_row(rows);
        json_object_update(row, json_array_get(shapes, i));
        if (get_number(row, "reference_latency_ns") > 0) {
            double speed_up =
                get_number(row, "reference_latency_ns") / get_number(row, "latency_ns");
            set_real(row, "speed_up", speed_up);
            log_sum += log(speed_up);
            compared++;
        }
    }
    print_table(columns, rows);
    if (compared > 1) {
        printf("The geometric mean of the speed-ups is %.3f.\n", exp(log_sum / (double)compared));
    }
    printf("\n");
}

void ranking_print(const json_t *facts, size_t top)
{
    const json_t *shapes = json_object_get(facts, "shapes");
    printf("%s\n\n", escape(results_conditions(facts)));
    for (size_t i = 0; i < json_array_size(shapes); i++) {
        print_shape(json_array_get(shapes, i), top);
    }
    if (json_array_size(shapes) > 1) {
        print_winners(shapes);
    }
}
