/* A study as JSON, from which the tables and the plot are drawn. */
#include <stdlib.h>

#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"
#include "race.h"
#include "study.h"

static const char *const part_names[] = {"candidate", "reference", "dispatch"};

static int place_of(enum verdict verdict)
{
    return verdict == VERDICT_PASSED ? -1 : (int)verdict;
}

static int compare_scores(const void *a_index, const void *b_index, void *scores)
{
    const struct score *a = (const struct score *)scores + *(const size_t *)a_index;
    const struct score *b = (const struct score *)scores + *(const size_t *)b_index;
    if (a->verdict != b->verdict) {
        return place_of(a->verdict) - place_of(b->verdict);
    }
    if (a->latency != b->latency) {
        return a->latency < b->latency ? -1 : 1;
    }
    return a < b ? -1 : 1;
}

static bool is_tied(const struct score *scores, size_t index, size_t winner)
{
    const struct score *own = &scores[index];
    if (winner == NOBODY || index == winner || own->verdict != VERDICT_PASSED) {
        return false;
    }
    return race_is_tie(own->latency, own->spread, own->samples, scores[winner].latency,
                       scores[winner].spread);
}

/* The fastest first. */
static json_t *result_facts(const struct contest *contest, const struct score *scores,
                            size_t winner)
{
    size_t *order = allocate(contest->contestant_count, sizeof *order);
    for (size_t i = 0; i < contest->contestant_count; i++) {
        order[i] = i;
    }
    qsort_r(order, contest->contestant_count, sizeof *order, compare_scores, (void *)scores);
    json_t *rows = json_array();
    for (size_t i = 0; i < contest->contestant_count; i++) {
        const struct contestant *contestant = &contest->contestants[order[i]];
        const struct score *score = &scores[order[i]];
        json_t *row = add_row(rows);
        set_text(row, "label", contestant->label);
        set_text(row, "part", part_names[contestant->part]);
        set_text(row, "id", contestant->entry ? tc_entry_describe(contestant->entry)->id : NULL);
        score_add_facts(score, row);
        set_flag(row, "won", order[i] == winner);
        set_flag(row, "tied",
                 contestant->part == PART_CANDIDATE && is_tied(scores, order[i], winner));
    }
    return rows;
}

void study_add_facts(const struct study *study, json_t *facts)
{
    const struct contest *contest = &study->contest;
    set_text(facts, "gpu_model", machine_gpu_model(&contest->machine));
    set_text(facts, "cpu_model", machine_is_gpu(&contest->machine) ? NULL : contest->machine.model);
    set_text(facts, "target", machine_target(&contest->machine));
    set_text(facts, "driver", machine_is_gpu(&contest->machine) ? contest->machine.driver : NULL);
    json_object_set(facts, "method",
                    method_facts(&contest->method, machine_is_gpu(&contest->machine)));
    json_t *shapes = json_array();
    json_object_set_new(facts, "shapes", shapes);
    for (size_t i = 0; i < contest->problem_count; i++) {
        const struct score *scores = study_scores(study, i);
        size_t winner = contest_winner(contest, scores);
        json_t *shape = add_row(shapes);
        set_text(shape, "label", contest->problems[i].label);
        json_object_set(shape, "symbol_values", contest->problems[i].symbols);
        bool is_won = winner != NOBODY;
        set_text(shape, "winner", is_won ? contest->contestants[winner].label : NULL);
        set_nonzero(shape, "latency_ns", is_won ? (int64_t)scores[winner].latency : 0);
        set_nonzero(shape, "reference_latency_ns",
                    is_won ? (int64_t)study_reference_latency(study, i) : 0);
        json_object_set_new(shape, "results", result_facts(contest, scores, winner));
    }
}

const char *study_conditions(const json_t *facts)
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
