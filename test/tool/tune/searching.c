/* How often each candidate is built and run. */
#include <stdlib.h>

#include "tool/tune/support/project.h"

#define FAST_AND_SLOW "'space': [{'ID': 1, 'TO': 0}, {'ID': 2}], "

/* A candidate is run once before timing and once after, to be checked. */
enum { CHECKED_RUNS = 2 };

static void an_exhaustive_search_gives_all_the_runs_asked_for(void **state)
{
    (void)state;
    write_spec(FAST_AND_SLOW "'search': 'exhaustive', 'warmup': 3, 'repetitions': 30");
    watch_runs();
    tune("--repetitions 12");
    assert_int_equal(count_runs("ID=1 n=64"), 3 + 12 + CHECKED_RUNS);
    assert_int_equal(count_runs("ID=2 n=64"), 3 + 12 + CHECKED_RUNS);
}

static void a_race_drops_a_clear_loser(void **state)
{
    (void)state;
    write_spec(FAST_AND_SLOW "'repetitions': 100");
    const char *report = tune("");
    assert_string_equal(winner_at(report, 0), "ID=2");
    assert_in_range(strtol(result_fact(report, 0, "ID=1 TO=0", "runs"), NULL, 10), 3, 10);
    assert_string_equal(result_fact(report, 0, "ID=1 TO=0", "tied"), "false");
}

static void first_builds_no_more_than_it_must(void **state)
{
    (void)state;
    write_spec("'search': 'first', 'space': [{'FAULT': 'HALF'}, {'TO': 0}, {'ID': [1, 2, 3, 4]}]");
    const char *report = tune("--jobs 1");
    assert_string_equal(rebuilt(report), "FAULT=HALF;TO=0;");
    assert_string_equal(filed_configs(), "{'TO':0}*");
    assert_string_equal(json_at(tune("--jobs 1"), "measured_count"), "0");
}

static void first_moves_on_from_one_that_fails_late(void **state)
{
    (void)state;
    write_spec("'search': 'first',"
               "'space': [{'FAULT': ['WRONG_LATER', 'CRASH_LATER']}, {'TO': [0, 99]}]");
    const char *report = tune("--jobs 4");
    assert_string_equal(result_fact(report, 0, "TO=99", "verdict"), "skipped");
    assert_string_equal(filed_configs(), "{'TO':0}*");
}

static void a_shape_that_is_given_twice_is_measured_once(void **state)
{
    (void)state;
    write_spec("'shapes': [{'n': [8, 16]}, {'n': 8}]");
    assert_string_equal(json_at(tune(""), "measured_count"), "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(an_exhaustive_search_gives_all_the_runs_asked_for),
        tune_test(a_race_drops_a_clear_loser),
        tune_test(first_builds_no_more_than_it_must),
        tune_test(first_moves_on_from_one_that_fails_late),
        tune_test(a_shape_that_is_given_twice_is_measured_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
