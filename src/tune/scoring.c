/* Scores every problem, and saves each one's scores so that a later run need not. */
#include "../cli/clock.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/progress.h"
#include "../cli/values.h"
#include "../measure/worker.h"
#include "tuning.h"

static json_t *timed_kernel_facts(const struct timed_kernel *timed)
{
    struct entries entries = {0};
    if (timed->entry) {
        entries_add(&entries, timed->entry);
    } else {
        entries_list(timed->cache, timed->name, &entries);
    }
    json_t *ids = json_array();
    for (size_t i = 0; i < entries.count; i++) {
        json_array_append_new(ids, json_string(tc_entry_describe(entries.items[i])->id));
    }
    return ids;
}

/* All but the problem that could sway a score. */
static const char *hash_conditions(const struct benchmark *benchmark)
{
    json_t *facts = method_facts(&benchmark->method, machine_is_gpu(&benchmark->machine));
    set_real(facts, "timeout", benchmark->method.timeout);
    set_real(facts, "rtol", benchmark->tolerance.rtol);
    set_real(facts, "atol", benchmark->tolerance.atol);
    set_real(facts, "mismatches", benchmark->tolerance.mismatches);
    set_text(facts, "model", benchmark->machine.model);
    set_text(facts, "driver", benchmark->machine.driver);
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        json_object_set_new(facts, format("contestant %zu", i),
                            timed_kernel_facts(&benchmark->timed_kernels[i]));
    }
    for (size_t i = 0; benchmark->checker.argv && benchmark->checker.argv[i]; i++) {
        const char *word = benchmark->checker.argv[i];
        const char *contents = file_hash(path_from(benchmark->checker.working_directory, word));
        set_text(facts, format("checker %zu", i), format("%s %s", word, contents));
    }
    return json_hash(facts);
}

static const char *saved_path(const struct tuning *tuning, const char *conditions, size_t problem)
{
    json_t *facts = problem_facts(&tuning->results.benchmark.problems[problem]);
    set_text(facts, "conditions", conditions);
    return format("%s/scores/%s.json", tuning->build_options.directory, json_hash(facts));
}

static bool recall(const char *path, size_t count, struct score *scores)
{
    const json_t *saved = json_object_get(file_read_json(path), "scores");
    bool is_whole = json_array_size(saved) == count;
    for (size_t i = 0; is_whole && i < count; i++) {
        is_whole = score_from_facts(json_array_get(saved, i), &scores[i]);
    }
    return is_whole;
}

static tc_status save(const char *path, size_t count, const struct score *scores)
{
    json_t *saved = new_object();
    json_t *rows = json_array();
    json_object_set_new(saved, "scores", rows);
    for (size_t i = 0; i < count; i++) {
        score_add_facts(&scores[i], add_row(rows));
    }
    return file_write_json(path, saved);
}

static void reject_failures(const struct tuning *tuning, size_t problem)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    const struct score *scores = results_scores(&tuning->results, problem);
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        struct candidate *candidate = tuning->timed_candidates[i];
        if (candidate && !candidate->rejection && score_disqualifies(&scores[i])) {
            candidate->rejection =
                format("at %s, %s", benchmark->problems[problem].label, scores[i].reason);
        }
    }
}

static bool is_rejected(const struct tuning *tuning, size_t timed)
{
    return timed != NO_KERNEL && tuning->timed_candidates[timed] &&
           tuning->timed_candidates[timed]->rejection;
}

/*
 * Scores may leave a candidate out for a failure at a shape that is no longer asked for, or for the
 * sake of a first valid one that has failed since.
 */
static bool is_sound(const struct tuning *tuning, const struct score *scores)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    size_t winner = benchmark_winner(benchmark, scores);
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        if (scores[i].outcome == OUTCOME_REJECTED && !is_rejected(tuning, i)) {
            return false;
        }
        if (scores[i].outcome == OUTCOME_SKIPPED && winner == NO_KERNEL) {
            return false;
        }
    }
    return !is_rejected(tuning, winner);
}

static tc_status score_afresh(struct tuning *tuning, struct worker *worker, size_t problem,
                              const char *path)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    struct score *scores = results_scores(&tuning->results, problem);
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        if (!score_disqualifies(&scores[i])) {
            score_set(&scores[i], is_rejected(tuning, i) ? OUTCOME_REJECTED : OUTCOME_PENDING, "");
        }
    }
    progress_show("measuring", problem, benchmark->problem_count,
                  benchmark->problems[problem].label);
    TRY(worker_measure(worker, problem, scores));
    return save(path, benchmark->timed_kernel_count, scores);
}

/* A rejection can take the winner from an earlier problem, whose others were timed too little. */
static tc_status settle(struct tuning *tuning, struct worker *worker, const char **paths,
                        bool *is_scored)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    bool is_settled = false;
    while (!is_settled) {
        is_settled = true;
        for (size_t i = 0; i < benchmark->problem_count; i++) {
            if (is_scored[i] && is_sound(tuning, results_scores(&tuning->results, i))) {
                continue;
            }
            TRY(score_afresh(tuning, worker, i, paths[i]));
            is_scored[i] = true;
            tuning->measured_count++;
            is_settled = false;
            reject_failures(tuning, i);
        }
    }
    return TC_OK;
}

/* What passed here but failed elsewhere has no place in the ranking. */
static void strike_rejected(const struct tuning *tuning)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    for (size_t problem = 0; problem < benchmark->problem_count; problem++) {
        struct score *scores = results_scores(&tuning->results, problem);
        for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
            if (is_rejected(tuning, i) && !score_disqualifies(&scores[i])) {
                score_set(&scores[i], OUTCOME_REJECTED, tuning->timed_candidates[i]->rejection);
            }
        }
    }
}

tc_status tuning_measure(struct tuning *tuning)
{
    const struct benchmark *benchmark = &tuning->results.benchmark;
    size_t count = benchmark->timed_kernel_count;
    const char *conditions = hash_conditions(benchmark);
    const char **paths = allocate(benchmark->problem_count, sizeof *paths);
    bool *is_scored = allocate(benchmark->problem_count, sizeof *is_scored);
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        struct score *scores = results_scores(&tuning->results, i);
        paths[i] = saved_path(tuning, conditions, i);
        is_scored[i] = !tuning->remeasures && recall(paths[i], count, scores);
        for (size_t j = 0; !is_scored[i] && j < count; j++) {
            score_set(&scores[j], OUTCOME_PENDING, "");
        }
        reject_failures(tuning, i);
    }

    double start = seconds_now();
    struct worker worker;
    tc_status status = worker_open(benchmark, &worker);
    if (status == TC_OK) {
        status = settle(tuning, &worker, paths, is_scored);
    }
    tuning->measure_seconds += seconds_now() - start;
    worker_close(&worker);
    progress_clear();
    strike_rejected(tuning);
    return status;
}
