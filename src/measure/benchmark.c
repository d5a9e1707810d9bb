#include "benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "judge.h"
#include "race.h"
#include "shape_run.h"

bool benchmark_has_reference(const struct benchmark *benchmark)
{
    return benchmark->timed_kernel_count > 0 && benchmark->timed_kernels[0].role == ROLE_REFERENCE;
}

const char *timed_kernel_error(const struct timed_kernel *timed)
{
    const char *error = tc_last_error();
    if (!timed->entry) {
        return error;
    }
    const char *mention = format("@%.12s: ", tc_entry_describe(timed->entry)->id);
    const char *found = strstr(error, mention);
    return found ? found + strlen(mention) : error;
}

size_t benchmark_winner(const struct benchmark *benchmark, const struct score *scores)
{
    size_t winner = NO_KERNEL;
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        if (benchmark->timed_kernels[i].role == ROLE_CANDIDATE &&
            scores[i].outcome == OUTCOME_PASSED &&
            (winner == NO_KERNEL || scores[i].latency < scores[winner].latency)) {
            winner = i;
        }
    }
    return winner;
}

enum checker_use { WITHOUT_CHECKER, WITH_CHECKER };

static tc_status run_and_judge(const struct shape_run *run, size_t index,
                               enum checker_use checker_use, const char **fault)
{
    const struct benchmark *benchmark = run->benchmark;
    *fault = NULL;
    TRY(shape_run_execute(run, index));
    TRY(judge_results(&run->buffers, &benchmark->tolerance, fault));
    if (*fault && run->buffers.expected_variant) {
        *fault = format("against %s, %s", run->buffers.expected_variant, *fault);
    }
    if (!*fault && checker_use == WITH_CHECKER && benchmark->checker.argv) {
        TRY(checker_run(&benchmark->checker, &run->buffers, run->worker_state->directory,
                        benchmark->method.timeout, fault));
    }
    return TC_OK;
}

static tc_status expect_reference(const struct shape_run *run)
{
    const char *fault;
    TRY(run_and_judge(run, 0, WITHOUT_CHECKER, &fault));
    if (fault) {
        return fail(TC_ERROR_ARGUMENT, "the reference is wrong: %s", fault);
    }
    score_set(&run->progress->scores[0], OUTCOME_PASSED, "");
    return test_buffers_expect_current(&run->buffers);
}

static tc_status set_expectations(const struct shape_run *run)
{
    TRY(benchmark_has_reference(run->benchmark) ? expect_reference(run) : TC_OK);
    TRY(test_buffers_expect_files(&run->buffers, &run->problem->shape->expected));
    return judge_expectations(&run->buffers, &run->benchmark->tolerance);
}

/* The first variant that runs sets what the others must give. */
static tc_status expect_variant(struct shape_run *run, size_t index)
{
    const struct benchmark *benchmark = run->benchmark;
    if (!benchmark->compares_variants || run->buffers.expected_variant ||
        benchmark_has_reference(benchmark) || benchmark->checker.argv ||
        run->problem->shape->expected.count > 0) {
        return TC_OK;
    }
    run->buffers.expected_variant = benchmark->timed_kernels[index].label;
    return test_buffers_expect_current(&run->buffers);
}

static tc_status check(struct shape_run *run, size_t index)
{
    const char *fault;
    tc_status status = run_and_judge(run, index, WITH_CHECKER, &fault);
    if (status == TC_OK && fault) {
        score_set(&run->progress->scores[index], OUTCOME_WRONG, fault);
    } else if (status == TC_OK) {
        score_set(&run->progress->scores[index], OUTCOME_PASSED, "");
        status = expect_variant(run, index);
    }
    return status;
}

static tc_status check_all(struct shape_run *run)
{
    const struct benchmark *benchmark = run->benchmark;
    bool is_settled = false;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < benchmark->timed_kernel_count; i++) {
        struct score *score = &run->progress->scores[i];
        bool is_candidate = benchmark->timed_kernels[i].role == ROLE_CANDIDATE;
        if (score->outcome == OUTCOME_PENDING && is_settled && is_candidate) {
            score_set(score, OUTCOME_SKIPPED, "an earlier one is valid");
        } else if (score->outcome == OUTCOME_PENDING) {
            status = check(run, i);
        } else if (score->outcome == OUTCOME_PASSED) {
            status = shape_run_load(run, i);
        }
        is_settled |= benchmark->method.search == SEARCH_FIRST && is_candidate &&
                      score->outcome == OUTCOME_PASSED;
    }
    return status;
}

static tc_status warm_up(struct shape_run *run, size_t index)
{
    for (int64_t round = 0; round < run->benchmark->method.warmup; round++) {
        double nanoseconds;
        TRY(shape_run_time(index, run, &nanoseconds));
    }
    return TC_OK;
}

static tc_status time_all(struct shape_run *run)
{
    const struct benchmark *benchmark = run->benchmark;
    size_t count = benchmark->timed_kernel_count;
    size_t repetitions = (size_t)benchmark->method.repetitions;
    struct runner *runners = allocate(count, sizeof *runners);
    double *samples = calloc(count * repetitions, sizeof *samples);
    tc_status status = samples ? TC_OK : fail_no_memory();
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        runners[i] = (struct runner){
            .can_win = benchmark->timed_kernels[i].role == ROLE_CANDIDATE,
            .is_running = score_is_in_play(&run->progress->scores[i]),
            .samples = samples + i * repetitions,
        };
        status = runners[i].is_running ? warm_up(run, i) : TC_OK;
    }
    if (status == TC_OK) {
        status = race_run(runners, count, &benchmark->method, shape_run_time, run);
    }
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        struct score *score = &run->progress->scores[i];
        score->latency = round(runners[i].latency);
        score->spread = runners[i].spread;
        score->samples = runners[i].sample_count;
    }
    free(samples);
    return status;
}

/*
 * A kernel with a race or with state of its own may be right only at first, and even one that lost
 * can be filed as the default. The checker, which is slow, sees only the winner again.
 */
static tc_status check_again(const struct shape_run *run, size_t winner)
{
    const struct benchmark *benchmark = run->benchmark;
    for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
        struct score *score = &run->progress->scores[i];
        if (benchmark->timed_kernels[i].role != ROLE_CANDIDATE ||
            score->outcome != OUTCOME_PASSED) {
            continue;
        }
        const char *fault;
        TRY(run_and_judge(run, i, i == winner ? WITH_CHECKER : WITHOUT_CHECKER, &fault));
        if (fault) {
            score_set(score, OUTCOME_WRONG, format("on a later run, %s", fault));
        }
    }
    return TC_OK;
}

static tc_status time_until_winner_holds(struct shape_run *run)
{
    const struct score *scores = run->progress->scores;
    while (benchmark_winner(run->benchmark, scores) != NO_KERNEL) {
        tc_status status = time_all(run);
        size_t winner = benchmark_winner(run->benchmark, scores);
        if (status == TC_OK) {
            status = check_again(run, winner);
        }
        if (status != TC_OK || scores[winner].outcome == OUTCOME_PASSED) {
            return status;
        }
    }
    return TC_OK;
}

tc_status benchmark_measure(const struct benchmark *benchmark, struct worker_state *worker_state,
                            struct shared_progress *progress)
{
    struct shape_run run;
    tc_status status = shape_run_set_up(benchmark, worker_state, progress, &run);
    if (status == TC_OK) {
        status = set_expectations(&run);
    }
    if (status == TC_OK) {
        status = check_all(&run);
    }
    if (status == TC_OK) {
        status = time_until_winner_holds(&run);
    }
    if (status != TC_ERROR_KERNEL) {
        test_buffers_free(&run.buffers);
    }
    return status;
}
