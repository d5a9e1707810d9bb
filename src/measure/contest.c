#include "contest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "judge.h"
#include "race.h"

struct heat {
    const struct contest *contest;
    struct venue *venue;
    struct board *board;
    struct problem *problem;
    struct rig rig;
    tc_kernel **kernels;
};

void score_set(struct score *score, enum verdict verdict, const char *reason)
{
    *score = (struct score){.verdict = verdict};
    snprintf(score->reason, sizeof score->reason, "%.*s", (int)strcspn(reason, "\n"), reason);
}

size_t contest_winner(const struct contest *contest, const struct score *scores)
{
    size_t winner = NOBODY;
    for (size_t i = 0; i < contest->contestant_count; i++) {
        if (contest->contestants[i].part == PART_CANDIDATE && scores[i].verdict == VERDICT_PASSED &&
            (winner == NOBODY || scores[i].latency < scores[winner].latency)) {
            winner = i;
        }
    }
    return winner;
}

static void announce(const struct heat *heat, size_t contestant)
{
    heat->board->running = contestant;
    heat->board->steps++;
}

static bool is_in(const struct heat *heat, size_t index)
{
    return heat->board->scores[index].verdict <= VERDICT_PASSED;
}

static tc_status find_entry(const struct heat *heat, size_t index, const tc_entry **entry)
{
    const struct contestant *contestant = &heat->contest->contestants[index];
    const struct plan *plan = &heat->problem->plan;
    *entry = contestant->entry;
    return *entry
               ? TC_OK
               : tc_lookup(contestant->cache, contestant->name, plan->args, plan->arg_count, entry);
}

static tc_status size_workspace(const struct heat *heat, size_t *most)
{
    const struct plan *plan = &heat->problem->plan;
    *most = 0;
    for (size_t i = 0; i < heat->contest->contestant_count; i++) {
        const tc_entry *entry;
        size_t bytes = 0;
        if (!is_in(heat, i)) {
            continue;
        }
        tc_status status = find_entry(heat, i, &entry);
        if (status == TC_OK) {
            status = tc_workspace_size(entry, plan->args, plan->arg_count, &bytes);
        }
        if (status != TC_OK && heat->contest->contestants[i].part == PART_REFERENCE) {
            return fail_within(TC_ERROR_ARGUMENT, "the reference cannot take this shape");
        }
        if (status != TC_OK) {
            score_set(&heat->board->scores[i], VERDICT_UNFIT, tc_last_error());
        }
        *most = bytes > *most ? bytes : *most;
    }
    return TC_OK;
}

static tc_status launch(const struct heat *heat, size_t index)
{
    const struct contestant *contestant = &heat->contest->contestants[index];
    const struct plan *plan = heat->rig.plan;
    if (contestant->part == PART_DISPATCH) {
        return tc_dispatch(contestant->cache, contestant->name, plan->args, plan->arg_count, NULL);
    }
    return tc_launch(heat->kernels[index], plan->args, plan->arg_count, NULL);
}

/* A kernel that reports failure may have faulted too, so every failure ends the worker. */
static tc_status blame(const struct heat *heat, size_t index, tc_status status)
{
    if (status == TC_OK) {
        return TC_OK;
    }
    score_set(&heat->board->scores[index], VERDICT_FAILED, tc_last_error());
    return TC_ERROR_KERNEL;
}

static tc_status load(const struct heat *heat, size_t index)
{
    const tc_entry *entry;
    announce(heat, index);
    tc_status status = find_entry(heat, index, &entry);
    if (status == TC_OK) {
        status = tc_load(entry, heat->venue->processor.device.device_id, &heat->kernels[index]);
    }
    /* These would befall every candidate, and are no reason to reject one for good. */
    bool is_ours = status == TC_ERROR_UNTRUSTED || status == TC_ERROR_NO_MEMORY ||
                   status == TC_ERROR_IO || status == TC_ERROR_CORRUPT;
    return is_ours ? status : blame(heat, index, status);
}

static tc_status run_afresh(const struct heat *heat, size_t index)
{
    announce(heat, NOBODY);
    tc_status status = rig_reset(&heat->rig, RESET_EVERYTHING);
    if (status == TC_OK) {
        status = load(heat, index);
    }
    if (status == TC_OK) {
        status = blame(heat, index, launch(heat, index));
    }
    if (status == TC_OK) {
        status = blame(heat, index, processor_wait(&heat->venue->processor));
    }
    if (status == TC_OK) {
        announce(heat, NOBODY);
    }
    return status;
}

static tc_status find_fault(const struct heat *heat, bool asks_checker, const char **fault)
{
    const struct contest *contest = heat->contest;
    tc_status status = judge_results(&heat->rig, &contest->tolerance, fault);
    if (status == TC_OK && !*fault && asks_checker && contest->checker.argv) {
        status = checker_run(&contest->checker, &heat->rig, heat->venue->directory,
                             contest->method.timeout, fault);
        status = status == TC_ERROR_KERNEL ? TC_ERROR_ARGUMENT : status;
    }
    return status;
}

static tc_status set_expectations(const struct heat *heat)
{
    tc_status status = TC_OK;
    const char *fault = NULL;
    if (heat->contest->contestants[0].part == PART_REFERENCE) {
        status = run_afresh(heat, 0);
        if (status == TC_OK) {
            status = find_fault(heat, false, &fault);
        }
        if (status == TC_OK) {
            status = fault ? fail(TC_ERROR_ARGUMENT, "the reference is wrong: %s", fault)
                           : rig_expect_current(&heat->rig);
        }
        if (status == TC_OK) {
            score_set(&heat->board->scores[0], VERDICT_PASSED, "");
        }
    }
    if (status == TC_OK) {
        status = rig_expect_files(&heat->rig, &heat->problem->shape->expected);
    }
    return status == TC_OK ? judge_expectations(&heat->rig, &heat->contest->tolerance) : status;
}

static tc_status check(const struct heat *heat, size_t index)
{
    const char *fault = NULL;
    tc_status status = run_afresh(heat, index);
    if (status == TC_OK) {
        status = find_fault(heat, true, &fault);
    }
    if (status == TC_OK) {
        score_set(&heat->board->scores[index], fault ? VERDICT_WRONG : VERDICT_PASSED,
                  fault ? fault : "");
    }
    return status;
}

static tc_status check_all(const struct heat *heat)
{
    const struct contest *contest = heat->contest;
    bool is_settled = false;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < contest->contestant_count; i++) {
        struct score *score = &heat->board->scores[i];
        bool is_candidate = contest->contestants[i].part == PART_CANDIDATE;
        if (score->verdict == VERDICT_PENDING && is_settled && is_candidate) {
            score_set(score, VERDICT_SKIPPED, "an earlier one is valid");
        } else if (score->verdict == VERDICT_PENDING) {
            status = check(heat, i);
        } else if (score->verdict == VERDICT_PASSED) {
            status = load(heat, i);
        }
        is_settled |= contest->method.search == SEARCH_FIRST && is_candidate &&
                      score->verdict == VERDICT_PASSED;
    }
    return status;
}

static tc_status time_once(size_t index, void *context, double *nanoseconds)
{
    const struct heat *heat = context;
    struct stopwatch *stopwatch = &heat->venue->stopwatch;
    announce(heat, index);
    tc_status status = rig_reset(&heat->rig, RESET_RESULTS);
    if (status == TC_OK) {
        status = stopwatch_prepare(stopwatch);
    }
    if (status == TC_OK && heat->contest->method.keeps_l2_warm && stopwatch->processor->gpu) {
        status = launch(heat, index);
        status = status == TC_OK ? rig_reset(&heat->rig, RESET_RESULTS) : status;
    }
    if (status == TC_OK) {
        status = stopwatch_start(stopwatch);
    }
    if (status == TC_OK) {
        status = launch(heat, index);
    }
    if (status == TC_OK) {
        status = stopwatch_stop(stopwatch, nanoseconds);
    }
    return blame(heat, index, status);
}

static tc_status time_all(struct heat *heat)
{
    const struct contest *contest = heat->contest;
    size_t count = contest->contestant_count;
    size_t repetitions = (size_t)contest->method.repetitions;
    struct runner *runners = allocate(count, sizeof *runners);
    double *samples = calloc(count * repetitions, sizeof *samples);
    tc_status status = samples ? TC_OK : fail_no_memory();
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        runners[i] = (struct runner){
            .can_win = contest->contestants[i].part == PART_CANDIDATE,
            .is_running = is_in(heat, i),
            .samples = samples + i * repetitions,
        };
        for (int64_t run = 0; status == TC_OK && is_in(heat, i) && run < contest->method.warmup;
             run++) {
            status = time_once(i, heat, runners[i].samples);
        }
    }
    if (status == TC_OK) {
        status = race_run(runners, count, &contest->method, time_once, heat);
    }
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        struct score *score = &heat->board->scores[i];
        score->latency = round(runners[i].latency);
        score->spread = runners[i].spread;
        score->samples = runners[i].sample_count;
    }
    free(samples);
    return status;
}

/* A kernel with a race or with state of its own may be right only the first time. */
static tc_status time_until_winner_holds(struct heat *heat)
{
    struct score *scores = heat->board->scores;
    for (;;) {
        if (contest_winner(heat->contest, scores) == NOBODY) {
            return TC_OK;
        }
        tc_status status = time_all(heat);
        size_t winner = contest_winner(heat->contest, scores);
        const char *fault = NULL;
        if (status == TC_OK) {
            status = run_afresh(heat, winner);
        }
        if (status == TC_OK) {
            status = find_fault(heat, true, &fault);
        }
        if (status != TC_OK || !fault) {
            return status;
        }
        score_set(&scores[winner], VERDICT_WRONG, format("on a later run, %s", fault));
    }
}

tc_status contest_hold(const struct contest *contest, struct venue *venue, struct board *board)
{
    struct heat heat = {
        .contest = contest,
        .venue = venue,
        .board = board,
        .problem = &contest->problems[board->problem],
        .kernels = allocate(contest->contestant_count, sizeof(tc_kernel *)),
    };
    struct plan *plan = &heat.problem->plan;
    plan->args[plan->arg_count - 1] = tc_arg_workspace(NULL, SIZE_MAX);
    size_t workspace;
    tc_status status = size_workspace(&heat, &workspace);
    if (status == TC_OK) {
        status = rig_set_up(&venue->processor, heat.problem, workspace,
                            (uint64_t)contest->method.seed, &heat.rig);
    }
    if (status == TC_OK) {
        status = set_expectations(&heat);
    }
    if (status == TC_OK) {
        status = check_all(&heat);
    }
    if (status == TC_OK) {
        status = time_until_winner_holds(&heat);
    }
    if (status != TC_ERROR_KERNEL) {
        rig_free(&heat.rig);
    }
    return status;
}
