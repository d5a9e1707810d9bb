#include "contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"
#include "heat.h"
#include "judge.h"
#include "race.h"

bool contest_has_reference(const struct contest *contest)
{
    return contest->contestant_count > 0 && contest->contestants[0].part == PART_REFERENCE;
}

const char *contestant_error(const struct contestant *contestant)
{
    const char *error = tc_last_error();
    if (!contestant->entry) {
        return error;
    }
    const char *mention = format("@%.12s: ", tc_entry_describe(contestant->entry)->id);
    const char *found = strstr(error, mention);
    return found ? found + strlen(mention) : error;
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

enum scrutiny { WITHOUT_CHECKER, WITH_CHECKER };

static tc_status run_and_judge(const struct heat *heat, size_t index, enum scrutiny scrutiny,
                               const char **fault)
{
    const struct contest *contest = heat->contest;
    *fault = NULL;
    tc_status status = heat_run(heat, index);
    if (status == TC_OK) {
        status = judge_results(&heat->rig, &contest->tolerance, fault);
    }
    if (status == TC_OK && !*fault && scrutiny == WITH_CHECKER && contest->checker.argv) {
        status = checker_run(&contest->checker, &heat->rig, heat->venue->directory,
                             contest->method.timeout, fault);
    }
    return status;
}

static tc_status expect_reference(const struct heat *heat)
{
    const char *fault;
    tc_status status = run_and_judge(heat, 0, WITHOUT_CHECKER, &fault);
    if (status != TC_OK) {
        return status;
    }
    if (fault) {
        return fail(TC_ERROR_ARGUMENT, "the reference is wrong: %s", fault);
    }
    score_set(&heat->board->scores[0], VERDICT_PASSED, "");
    return rig_expect_current(&heat->rig);
}

static tc_status set_expectations(const struct heat *heat)
{
    tc_status status = contest_has_reference(heat->contest) ? expect_reference(heat) : TC_OK;
    if (status == TC_OK) {
        status = rig_expect_files(&heat->rig, &heat->problem->shape->expected);
    }
    return status == TC_OK ? judge_expectations(&heat->rig, &heat->contest->tolerance) : status;
}

static tc_status check(const struct heat *heat, size_t index)
{
    const char *fault;
    tc_status status = run_and_judge(heat, index, WITH_CHECKER, &fault);
    if (status == TC_OK && fault) {
        score_set(&heat->board->scores[index], VERDICT_WRONG, fault);
    } else if (status == TC_OK) {
        score_set(&heat->board->scores[index], VERDICT_PASSED, "");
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
            status = heat_load(heat, i);
        }
        is_settled |= contest->method.search == SEARCH_FIRST && is_candidate &&
                      score->verdict == VERDICT_PASSED;
    }
    return status;
}

static tc_status warm_up(struct heat *heat, size_t index)
{
    tc_status status = TC_OK;
    for (int64_t run = 0; status == TC_OK && run < heat->contest->method.warmup; run++) {
        double nanoseconds;
        status = heat_time(index, heat, &nanoseconds);
    }
    return status;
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
            .is_running = score_is_in_play(&heat->board->scores[i]),
            .samples = samples + i * repetitions,
        };
        status = runners[i].is_running ? warm_up(heat, i) : TC_OK;
    }
    if (status == TC_OK) {
        status = race_run(runners, count, &contest->method, heat_time, heat);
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

/*
 * A kernel with a race or with state of its own may be right only at first, and even one that lost
 * can be filed as the default. The checker, which is slow, sees only the winner again.
 */
static tc_status check_again(const struct heat *heat, size_t winner)
{
    const struct contest *contest = heat->contest;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < contest->contestant_count; i++) {
        struct score *score = &heat->board->scores[i];
        if (contest->contestants[i].part != PART_CANDIDATE || score->verdict != VERDICT_PASSED) {
            continue;
        }
        const char *fault;
        status = run_and_judge(heat, i, i == winner ? WITH_CHECKER : WITHOUT_CHECKER, &fault);
        if (status == TC_OK && fault) {
            score_set(score, VERDICT_WRONG, format("on a later run, %s", fault));
        }
    }
    return status;
}

static tc_status time_until_winner_holds(struct heat *heat)
{
    const struct score *scores = heat->board->scores;
    while (contest_winner(heat->contest, scores) != NOBODY) {
        tc_status status = time_all(heat);
        size_t winner = contest_winner(heat->contest, scores);
        if (status == TC_OK) {
            status = check_again(heat, winner);
        }
        if (status != TC_OK || scores[winner].verdict == VERDICT_PASSED) {
            return status;
        }
    }
    return TC_OK;
}

tc_status contest_hold(const struct contest *contest, struct venue *venue, struct board *board)
{
    struct heat heat;
    tc_status status = heat_set_up(contest, venue, board, &heat);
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
