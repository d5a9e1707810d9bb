#include "study.h"

#include <stdlib.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "base/json.h"
#include "race.h"

static const char *const verdict_names[VERDICT_COUNT] = {
    "not run", "passed", "unfit", "skipped", "rejected", "wrong", "failed", "timed out"};

static const char *const part_names[] = {"candidate", "reference", "dispatch"};

void study_add(struct study *study, struct contestant contestant)
{
    struct contest *contest = &study->contest;
    contest->contestants = grow(contest->contestants, contest->contestant_count, sizeof contestant);
    contest->contestants[contest->contestant_count++] = contestant;
}

static tc_status find_machine(const struct entries *entries, int ordinal, struct machine *machine)
{
    bool needs_gpu = false;
    for (size_t i = 0; i < entries->count; i++) {
        needs_gpu |= !same_text(tc_entry_describe(entries->items[i])->target, "host");
    }
    ordinal = needs_gpu ? ordinal : PROCESSOR_HOST;
    bool is_known = machine->arch != 0 && machine->ordinal == ordinal;
    return is_known ? TC_OK : machine_identify(ordinal, machine);
}

tc_status study_plan(struct study *study, const struct entries *entries, struct shapes *shapes,
                     int ordinal)
{
    struct contest *contest = &study->contest;
    tc_status status = find_machine(entries, ordinal, &contest->machine);
    tc_device device = contest->machine.arch == 0 ? (tc_device){TC_DEVICE_HOST, 0}
                                                  : (tc_device){TC_DEVICE_CUDA, ordinal};
    json_t *seen = new_object();
    contest->problems = allocate(shapes->count, sizeof *contest->problems);
    contest->problem_count = 0;
    for (size_t i = 0; status == TC_OK && i < shapes->count; i++) {
        struct problem *problem = &contest->problems[contest->problem_count];
        status = problem_plan(&shapes->items[i], entries, device, problem);
        const char *key = status == TC_OK ? json_hash(problem_facts(problem)) : "";
        contest->problem_count += !json_object_get(seen, key);
        set_flag(seen, key, true);
    }
    study->scores =
        allocate(contest->problem_count * contest->contestant_count, sizeof(struct score));
    return status;
}

size_t study_count_unsolved(const struct study *study)
{
    size_t count = 0;
    for (size_t i = 0; i < study->contest.problem_count; i++) {
        count += contest_winner(&study->contest, study_scores(study, i)) == NOBODY;
    }
    return count;
}

/* 0 if there is none. */
static double reference_latency(const struct study *study, size_t problem)
{
    const struct contest *contest = &study->contest;
    bool has_reference =
        contest->contestant_count > 0 && contest->contestants[0].part == PART_REFERENCE;
    return has_reference ? study_scores(study, problem)[0].latency : 0;
}

tc_status study_record(const struct study *study, size_t contestant, const json_t *details,
                       tc_change *change)
{
    const struct contest *contest = &study->contest;
    const struct machine *machine = &contest->machine;
    const char *id = tc_entry_describe(contest->contestants[contestant].entry)->id;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < contest->problem_count; i++) {
        const struct score *score = &study_scores(study, i)[contestant];
        if (score->verdict != VERDICT_PASSED) {
            continue;
        }
        json_t *facts = keep_json(json_deep_copy(details));
        json_object_set(facts, "method", method_facts(&contest->method, machine->arch != 0));
        set_text(facts, machine->arch != 0 ? "driver" : "cpu",
                 machine->arch != 0 ? machine->driver : machine->model);
        set_real(facts, "spread", score->spread);
        set_integer(facts, "runs", (int64_t)score->samples);
        if (reference_latency(study, i) > 0) {
            set_integer(facts, "reference_ns", (int64_t)reference_latency(study, i));
        }
        tc_measurement measurement = TC_MEASUREMENT_INIT;
        measurement.gpu_model = machine_gpu_model(machine);
        measurement.target = machine_target(machine);
        measurement.point = contest->problems[i].point;
        measurement.point_size = contest->problems[i].point_size;
        measurement.latency_ns = (int64_t)score->latency;
        measurement.details = json_text(facts);
        status = tc_change_measure(change, id, &measurement);
    }
    return status;
}

void score_add_facts(const struct score *score, json_t *facts)
{
    set_text(facts, "verdict", verdict_names[score->verdict]);
    set_text(facts, "reason", score->reason[0] != '\0' ? score->reason : NULL);
    if (score->verdict == VERDICT_PASSED) {
        set_integer(facts, "latency_ns", (int64_t)score->latency);
        set_real(facts, "spread", score->spread);
        set_integer(facts, "runs", (int64_t)score->samples);
    }
}

bool score_from_facts(const json_t *facts, struct score *score)
{
    enum verdict verdict = VERDICT_PENDING;
    while (verdict < VERDICT_COUNT &&
           !same_text(verdict_names[verdict], json_get_string(facts, "verdict"))) {
        verdict++;
    }
    const char *reason = json_get_string(facts, "reason");
    score_set(score, verdict, reason ? reason : "");
    score->latency = json_number_value(json_object_get(facts, "latency_ns"));
    score->spread = json_number_value(json_object_get(facts, "spread"));
    score->samples = (size_t)json_integer_value(json_object_get(facts, "runs"));
    return verdict < VERDICT_COUNT && (verdict != VERDICT_PASSED || score->latency >= 0);
}

static int compare_scores(const void *a_index, const void *b_index, void *scores)
{
    const struct score *a = (const struct score *)scores + *(const size_t *)a_index;
    const struct score *b = (const struct score *)scores + *(const size_t *)b_index;
    if (a->verdict != b->verdict) {
        return a->verdict == VERDICT_PASSED   ? -1
               : b->verdict == VERDICT_PASSED ? 1
                                              : (int)a->verdict - (int)b->verdict;
    }
    if (a->latency != b->latency) {
        return a->latency < b->latency ? -1 : 1;
    }
    return a < b ? -1 : 1;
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
        set_flag(row, "winner", order[i] == winner);
        set_flag(row, "tied",
                 winner != NOBODY && order[i] != winner && contestant->part == PART_CANDIDATE &&
                     score->verdict == VERDICT_PASSED &&
                     race_is_tie(score->latency, score->spread, score->samples,
                                 scores[winner].latency, scores[winner].spread));
    }
    return rows;
}

void study_add_facts(const struct study *study, json_t *facts)
{
    const struct contest *contest = &study->contest;
    set_text(facts, "model", contest->machine.model);
    set_text(facts, "target", machine_target(&contest->machine));
    set_text(facts, "driver", contest->machine.arch != 0 ? contest->machine.driver : NULL);
    json_object_set(facts, "method", method_facts(&contest->method, contest->machine.arch != 0));
    json_t *shapes = json_array();
    json_object_set_new(facts, "shapes", shapes);
    for (size_t i = 0; i < contest->problem_count; i++) {
        const struct score *scores = study_scores(study, i);
        size_t winner = contest_winner(contest, scores);
        json_t *shape = add_row(shapes);
        set_text(shape, "label", contest->problems[i].label);
        json_object_set(shape, "symbols", contest->problems[i].symbols);
        if (winner != NOBODY) {
            set_text(shape, "winner", contest->contestants[winner].label);
            set_integer(shape, "latency_ns", (int64_t)scores[winner].latency);
        }
        if (winner != NOBODY && reference_latency(study, i) > 0) {
            set_integer(shape, "reference_ns", (int64_t)reference_latency(study, i));
        }
        json_object_set_new(shape, "results", result_facts(contest, scores, winner));
    }
}
