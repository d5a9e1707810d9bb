#include "race.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../cli/memory.h"

enum { ROUNDS_BEFORE_DROPPING = 3, ROUNDS_OF_A_LONE_RUNNER = 20 };

/* Differences below this share are not worth telling apart. */
#define INDIFFERENCE 0.01

/* The further benefit of the doubt that a runner gets, divided by the number of rounds. */
#define EARLY_DOUBT 0.3

struct race {
    struct runner *runners;
    size_t count;
    double *sorted; /* room for one runner's samples */
};

static int compare_samples(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sort_first(const struct race *race, const struct runner *runner, size_t count)
{
    memcpy(race->sorted, runner->samples, count * sizeof(double));
    qsort(race->sorted, count, sizeof(double), compare_samples);
}

/* Of the first `count` samples. */
static double quantile(const struct race *race, const struct runner *runner, size_t count,
                       double share)
{
    sort_first(race, runner, count);
    double position = share * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = below + 1 < count ? below + 1 : below;
    double weight = position - (double)below;
    return race->sorted[below] * (1 - weight) + race->sorted[above] * weight;
}

/*
 * The mean of the middle half. A GPU's timings often fall about equally on two values a microsecond
 * apart, and a median would jump from one to the other.
 */
static double midmean(const struct race *race, const struct runner *runner, size_t count)
{
    sort_first(race, runner, count);
    size_t trimmed = (count + 1) / 4;
    double sum = 0;
    for (size_t i = trimmed; i < count - trimmed; i++) {
        sum += race->sorted[i];
    }
    return sum / (double)(count - 2 * trimmed);
}

/* NULL if none of those still running can win. */
static const struct runner *find_leader(const struct race *race)
{
    const struct runner *leader = NULL;
    double best = INFINITY;
    for (size_t i = 0; i < race->count; i++) {
        const struct runner *runner = &race->runners[i];
        double own = runner->is_running && runner->can_win
                         ? midmean(race, runner, runner->sample_count)
                         : INFINITY;
        if (own < best) {
            best = own;
            leader = runner;
        }
    }
    return leader;
}

/* Returns how many could still win. */
static size_t drop_losers(const struct race *race, size_t rounds)
{
    const struct runner *leader = find_leader(race);
    if (!leader) {
        return 0;
    }
    double bar = midmean(race, leader, rounds) * (1 + INDIFFERENCE + EARLY_DOUBT / (double)rounds);
    size_t left = 0;
    for (size_t i = 0; i < race->count; i++) {
        struct runner *runner = &race->runners[i];
        runner->is_running = runner->is_running && quantile(race, runner, rounds, 0.25) <= bar;
        left += runner->is_running && runner->can_win;
    }
    return left;
}

/*
 * Clocks sag as a GPU heats up, so early rounds flatter those who left early. They are placed by
 * how they did beside the winner, and never ahead of it.
 */
static void sum_up(const struct race *race)
{
    const struct runner *winner = find_leader(race);
    for (size_t i = 0; i < race->count; i++) {
        struct runner *runner = &race->runners[i];
        size_t count = runner->sample_count;
        if (count == 0) {
            continue;
        }
        runner->latency = midmean(race, runner, count);
        runner->spread =
            (quantile(race, runner, count, 0.75) - quantile(race, runner, count, 0.25)) /
            runner->latency;
        if (winner && !runner->is_running) {
            double ratio = fmax(runner->latency / midmean(race, winner, count), 1 + INDIFFERENCE);
            runner->latency = ratio * midmean(race, winner, winner->sample_count);
        }
    }
}

/* Each round starts elsewhere and turns the other way, so nobody always follows the same runner. */
static tc_status run_round(const struct race *race, size_t round, race_timer time, void *context)
{
    tc_status status = TC_OK;
    for (size_t turn = 0; status == TC_OK && turn < race->count; turn++) {
        size_t step = round % 2 == 0 ? turn : race->count - 1 - turn;
        size_t index = (round / 2 + step) % race->count;
        struct runner *runner = &race->runners[index];
        double nanoseconds = 0;
        if (runner->is_running) {
            status = time(index, context, &nanoseconds);
            runner->samples[runner->sample_count++] = fmax(nanoseconds, 1);
        }
    }
    return status;
}

tc_status race_run(struct runner *runners, size_t count, const struct method *method,
                   race_timer time, void *context)
{
    size_t repetitions = (size_t)method->repetitions;
    const struct race race = {runners, count, allocate(repetitions, sizeof(double))};
    for (size_t rounds = 1; rounds <= repetitions; rounds++) {
        TRY(run_round(&race, rounds - 1, time, context));
        bool may_drop = method->search != SEARCH_EXHAUSTIVE && rounds >= ROUNDS_BEFORE_DROPPING;
        if (may_drop && drop_losers(&race, rounds) <= 1 && rounds >= ROUNDS_OF_A_LONE_RUNNER) {
            break;
        }
    }
    sum_up(&race);
    return TC_OK;
}

bool race_is_tie(double latency, double spread, size_t samples, double best, double best_spread)
{
    /* A midmean's standard error is about the interquartile range over the root of the count. */
    double noise = 2 * hypot(spread, best_spread) / sqrt((double)samples);
    return latency < best * (1 + fmax(noise, INDIFFERENCE));
}
