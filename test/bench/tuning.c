/*
 * On the recipe for linear layers: the race against exhaustive measurement, and then tc_dispatch
 * against the best single config and cuBLAS.
 */
#include <math.h>
#include <stdio.h>

#include "gpu/tuning/kit.h"

#define SPEC "examples/linear/linear.json"
#define THOROUGHLY "--warmup 25 --repetitions 100"

static const json_t *shape_at(const json_t *report, size_t index)
{
    return json_array_get(json_object_get(report, "shapes"), index);
}

static double microseconds(const json_t *result)
{
    return number_of(result, "latency_ns") / 1e3;
}

/* The race's own timings would flatter its choice, so both are those of the exhaustive run. */
static void print_choices(const json_t *race, const json_t *exhaustive)
{
    printf("%-24s %9s %9s %7s  %s\n", "SHAPE", "BEST us", "CHOSEN us", "LOSS", "CHOSEN");
    for (size_t i = 0; i < shape_count(race); i++) {
        const char *choice = text_of(shape_at(race, i), "winner");
        double best = microseconds(shape_at(exhaustive, i));
        double chosen = microseconds(result_at(exhaustive, i, choice));
        printf("%-24s %9.2f %9.2f %6.1f%%  %s\n", text_of(shape_at(race, i), "label"), best, chosen,
               100 * (chosen / best - 1), choice);
    }
    double racing = number_of(race, "measure_seconds");
    double exhausting = number_of(exhaustive, "measure_seconds");
    printf("The race took %.1f s, and exhaustive measurement %.1f s: a ratio of %.2f.\n\n", racing,
           exhausting, racing / exhausting);
}

/* The spec names no default, so the tuner makes the best single config that. */
static const json_t *find_default(const json_t *report)
{
    const json_t *candidates = json_object_get(report, "candidates");
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        if (json_is_true(json_object_get(json_array_get(candidates, i), "default"))) {
            return json_array_get(candidates, i);
        }
    }
    fail_test("no candidate is the default");
}

static void print_speeds(const json_t *timed, const json_t *best_single)
{
    printf("%-24s %11s %9s %9s %9s %9s\n", "SHAPE", "DISPATCH us", "SINGLE us", "cuBLAS us",
           "/SINGLE", "/cuBLAS");
    double over_single = 1;
    double over_cublas = 1;
    for (size_t i = 0; i < shape_count(timed); i++) {
        const json_t *results = json_object_get(shape_at(timed, i), "results");
        double dispatch = microseconds(result_at(timed, i, "tc_dispatch"));
        double single = microseconds(row_with(results, "id", text_of(best_single, "id")));
        double cublas = microseconds(result_at(timed, i, "reference"));
        printf("%-24s %11.2f %9.2f %9.2f %9.3f %9.3f\n", text_of(shape_at(timed, i), "label"),
               dispatch, single, cublas, single / dispatch, cublas / dispatch);
        over_single *= single / dispatch;
        over_cublas *= cublas / dispatch;
    }
    double root = 1 / (double)shape_count(timed);
    printf("%-56s %9.3f %9.3f\n", "geometric mean of the speeds", pow(over_single, root),
           pow(over_cublas, root));
    printf("The best single config is %s.\n", text_of(best_single, "label"));
}

int main(void)
{
    if (!has_hopper()) {
        return skip_program("the kernels are for sm_90a, and nvidia-smi lists no such GPU");
    }

    /* So that neither of the timed runs has to read cuBLAS from the disk. */
    use_empty_cache();
    tune(SPEC, "--search first --repetitions 1");

    use_empty_cache();
    const char *raced_cache = current_cache();
    const json_t *race = tune(SPEC, "");
    use_empty_cache();
    const json_t *exhaustive = tune(SPEC, "--search exhaustive " THOROUGHLY);
    printf("%s, driver for %s; %zu candidates; the L2 cache is cold\n\n",
           text_of(race, "gpu_model"), text_of(race, "driver"),
           json_array_size(json_object_get(race, "candidates")));
    print_choices(race, exhaustive);

    /* It joins the race's winners to be timed beside them. With no timings, it sways no choice. */
    const json_t *best_single = find_default(exhaustive);
    const char *in_raced_cache = format("--cache '%s'", raced_cache);
    tool_succeeds("%s import '%s/kernels' --select %s --name linear --append", in_raced_cache,
                  work_directory(), text_of(best_single, "id"));
    print_speeds(bench("linear", SPEC, format("%s " THOROUGHLY, in_raced_cache)), best_single);
    return 0;
}
