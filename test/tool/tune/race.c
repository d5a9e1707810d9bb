/* The race's logic, on made-up timings. */
#include "../../../src/measure/race.h"

#include <math.h>
#include <stdlib.h>

#include "support/test.h"

enum { RUNNERS = 24, REPETITIONS = 100, TRIALS = 200 };

struct track {
    double latencies[RUNNERS]; /* the truth */
    double noise;              /* the most by which a run is slower, as a share */
    double outliers;           /* the share of runs that take three times as long */
    double drift;              /* how much slower all have become in the end */
    unsigned short seed[3];
    size_t runs;
    size_t order[RUNNERS * REPETITIONS];
    struct runner runners[RUNNERS];
    double samples[RUNNERS][REPETITIONS];
};

/* In place of the tool's, whose file has a format() of its own. */
void *allocate(size_t count, size_t item_size);

void *allocate(size_t count, size_t item_size)
{
    return scratch_memory(count * item_size);
}

static tc_status time_run(size_t runner, void *context, double *nanoseconds)
{
    struct track *track = context;
    double run = 1 - exp(-(double)track->runs / 100);
    *nanoseconds = track->latencies[runner] * (1 + track->drift * run);
    *nanoseconds *= 1 + track->noise * erand48(track->seed);
    if (erand48(track->seed) < track->outliers) {
        *nanoseconds *= 3;
    }
    track->order[track->runs++] = runner;
    return TC_OK;
}

static void line_up(struct track *track, size_t count)
{
    track->runs = 0;
    for (size_t i = 0; i < count; i++) {
        track->runners[i] =
            (struct runner){.can_win = true, .is_running = true, .samples = track->samples[i]};
    }
}

/* Returns the winner. */
static size_t race(struct track *track, size_t count, enum search_method search)
{
    const struct method method = {.search = search, .repetitions = REPETITIONS};
    assert_int_equal(race_run(track->runners, count, &method, time_run, track), TC_OK);
    size_t winner = count;
    for (size_t i = 0; i < count; i++) {
        const struct runner *runner = &track->runners[i];
        if (runner->can_win &&
            (winner == count || runner->latency < track->runners[winner].latency)) {
            winner = i;
        }
    }
    return winner;
}

/* As with a GEMM's configs, a few are close to the best and the rest take up to twice as long. */
static void draw_field(struct track *track)
{
    for (size_t i = 0; i < RUNNERS; i++) {
        track->latencies[i] = 1e5 * (1 + pow(erand48(track->seed), 2));
    }
}

static void assert_races_are_good_and_short(struct track *track)
{
    size_t runs = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        draw_field(track);
        line_up(track, RUNNERS);
        double chosen = track->latencies[race(track, RUNNERS, SEARCH_RACE)];
        for (size_t i = 0; i < RUNNERS; i++) {
            if (chosen > 1.02 * track->latencies[i]) {
                fail_test("trial %d chose %g over %g", trial, chosen, track->latencies[i]);
            }
        }
        runs += track->runs;
    }
    assert_in_range(runs / TRIALS, RUNNERS, RUNNERS * REPETITIONS / 3);
}

static void a_noisy_race_comes_within_2_percent_in_a_third_of_the_runs(void **state)
{
    (void)state;
    assert_races_are_good_and_short(&(struct track){.noise = 0.06, .outliers = 0.02});
}

static void so_does_one_in_which_all_slow_down(void **state)
{
    (void)state;
    assert_races_are_good_and_short(&(struct track){.noise = 0.03, .drift = 0.2});
}

static void leaving_before_the_slowdown_is_no_advantage(void **state)
{
    (void)state;
    struct track track = {{1000, 1000, 1200}, .drift = 1};
    line_up(&track, 3);
    size_t winner = race(&track, 3, SEARCH_RACE);
    assert_int_not_equal(winner, 2);
    assert_true(track.runners[2].sample_count < 10);
    assert_in_range(100 * track.runners[2].latency / track.runners[winner].latency, 117, 123);
}

static void an_exhaustive_race_takes_turns_in_changing_order(void **state)
{
    (void)state;
    struct track track = {{1000, 5000, 9000}, .noise = 0.1};
    line_up(&track, 3);
    assert_int_equal(race(&track, 3, SEARCH_EXHAUSTIVE), 0);
    assert_int_equal(track.runs, 3 * REPETITIONS);
    size_t starts[3] = {0};
    for (const size_t *round = track.order; round < track.order + track.runs; round += 3) {
        assert_int_equal(1U << round[0] | 1U << round[1] | 1U << round[2], 7);
        starts[round[0]]++;
    }
    for (size_t i = 0; i < 3; i++) {
        assert_in_range(starts[i], 30, 37);
    }
    /* The noise is uniform, so half of the runs lie in the middle half of its range. */
    assert_float_equal(track.runners[1].latency, 5250, 75);
    assert_float_equal(track.runners[1].spread, 0.05, 0.015);
}

static void a_faster_reference_puts_nobody_out(void **state)
{
    (void)state;
    struct track track = {.latencies = {100, 1000, 1001}};
    line_up(&track, 3);
    track.runners[0].can_win = false;
    assert_int_equal(race(&track, 3, SEARCH_RACE), 1);
    assert_int_equal(track.runners[2].sample_count, track.runners[1].sample_count);
    assert_float_equal(track.runners[0].latency, 100, 0);
}

static bool ends_in_a_tie(struct track *track)
{
    line_up(track, 2);
    size_t winner = race(track, 2, SEARCH_RACE);
    const struct runner *best = &track->runners[winner];
    const struct runner *other = &track->runners[1 - winner];
    return race_is_tie(other->latency, other->spread, other->sample_count, best->latency,
                       best->spread);
}

static void twins_tie_and_others_do_not(void **state)
{
    (void)state;
    struct track twins = {{1000, 1000}, .noise = 0.03, .drift = 0.2};
    struct track others = {{1000, 1060}, .noise = 0.03, .drift = 0.2};
    for (int trial = 0; trial < TRIALS; trial++) {
        assert_true(ends_in_a_tie(&twins));
        assert_false(ends_in_a_tie(&others));
    }
}

/* As on an H200, where the same kernel takes either of two times. */
static tc_status time_either(size_t runner, void *context, double *nanoseconds)
{
    struct track *track = context;
    *nanoseconds = track->latencies[runner] * (erand48(track->seed) < 0.5 ? 1 : 1.02);
    return TC_OK;
}

static void twins_tie_though_their_timings_have_two_modes(void **state)
{
    (void)state;
    struct track track = {.latencies = {1000, 1000}};
    const struct method method = {.repetitions = REPETITIONS};
    for (int trial = 0; trial < TRIALS; trial++) {
        line_up(&track, 2);
        assert_int_equal(race_run(track.runners, 2, &method, time_either, &track), TC_OK);
        assert_float_equal(track.runners[0].latency, track.runners[1].latency, 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_noisy_race_comes_within_2_percent_in_a_third_of_the_runs),
        cmocka_unit_test(so_does_one_in_which_all_slow_down),
        cmocka_unit_test(leaving_before_the_slowdown_is_no_advantage),
        cmocka_unit_test(an_exhaustive_race_takes_turns_in_changing_order),
        cmocka_unit_test(a_faster_reference_puts_nobody_out),
        cmocka_unit_test(twins_tie_and_others_do_not),
        cmocka_unit_test(twins_tie_though_their_timings_have_two_modes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
