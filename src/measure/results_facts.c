/* A benchmark as JSON, from which the tables and the plot are drawn. */
#include <stdlib.h>

#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"
#include "race.h"
#include "results.h"

static const char *const role_names[] = {"candidate", "reference", "dispatch"};

static int place_of(enum outcome outcome)
{
    return outcome == OUTCOME_PASSED ? -1 : (int)outcome;
}

static int compare_scores(const void *a_index, const void *b_index, void *scores)
{
    const struct score *a = (const struct score *)scores + *(const size_t *)a_index;
    const struct score *b = (const struct score *)scores + *(const size_t *)b_index;
    if (a->outcome != b->outcome) {
        return place_of(a->outcome) - place_of(b->outcome);
    }
    if (a->latency != b->latency) {
        return a->latency < b->latency ? -1 : 1;
    }
    return a < b ? -1 : 1;
}

static bool is_tied(const struct score *scores, size_t index, size_t winner)
{
    const struct score *own = &scores[index];
    if (winner == NO_KERNEL || index == winner || own->outcome != OUTCOME_PASSED) {
        return false;
    }
    return race_is_tie(own->latency, own->spread, own->samples, scores[winner].latency,
                       scores[winner].spread);
}

/* The fastest first. */
static json_t *result_facts(const struct benchmark *benchmark, const struct score *scores,
                            size_t winner)
{
    size_t *order = allocate(benchmark->timed_kernel_count, sizeof *order);
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        order[i] = i;
    }
    qsort_r(order, benchmark->timed_kernel_count, sizeof *order, compare_scores, (void *)scores);
    json_t *rows = json_array();
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        const struct timed_kernel *timed = &benchmark->timed_kernels[order[i]];
        const struct score *score = &scores[order[i]];
        json_t *row = add_row(rows);
        set_text(row, "label", timed->label);
        set_text(row, "part", role_names[timed->role]);
        set_text(row, "id", timed->entry ? tc_entry_describe(timed->entry)->id : NULL);
        score_add_facts(score, row);
        set_flag(row, "won", order[i] == winner);
        set_flag(row, "tied", timed->role == ROLE_CANDIDATE && is_tied(scores, order[i], winner));
    }
    return rows;
}

void results_add_facts(const struct benchmark_results *results, json_t *facts)
{
    const struct benchmark *benchmark = &results->benchmark;
    set_text(facts, "gpu_model", machine_gpu_model(&benchmark->machine));
    set_text(facts, "cpu_model",
             machine_is_gpu(&benchmark->machine) ? NULL : benchmark->machine.model);
    set_text(facts, "target", machine_target(&benchmark->machine));
    set_text(facts, "driver",
             machine_is_gpu(&benchmark->machine) ? benchmark->machine.driver : NULL);
    json_object_set(facts, "method",
                    method_facts(&benchmark->method, machine_is_gpu(&benchmark->machine)));
    json_t *shapes = json_array();
    json_object_set_new(facts, "shapes", shapes);
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        const struct score *scores = results_scores(results, i);
        size_t winner = benchmark_winner(benchmark, scores);
        json_t *shape = add_row(shapes);
        set_text(shape, "label", benchmark->problems[i].label);
        json_object_set(shape, "symbol_values", benchmark->problems[i].symbols);
        bool is_won = winner != NO_KERNEL;
        set_text(shape, "winner", is_won ? benchmark->timed_kernels[winner].label : NULL);
        set_nonzero(shape, "latency_ns", is_won ? (int64_t)scores[winner].latency : 0);
        set_nonzero(shape, "reference_latency_ns",
                    is_won ? (int64_t)results_reference_latency(results, i) : 0);
        json_object_set_new(shape, "results", result_facts(benchmark, scores, winner));
    }
}

const char *results_conditions(const json_t *facts)
{
    const json_t *method = json_object_get(facts, "method");
    const char *version = json_get_string(facts, "driver");
    const char *machine = json_get_string(facts, "cpu_model");
    if (version) {
        machine = format("%s, driver for %s", json_get_string(facts, "gpu_model"), version);
    }
    return format("%s; timed by %s, with caches %s", machine, json_get_string(method, "timer"),
                  json_get_string(method, "l2"));
}
