#include <stdio.h>
#include <string.h>

#include "../cache/open.h"
#include "../cli/memory.h"
#include "../cli/number.h"
#include "../cli/progress.h"
#include "../cli/report.h"
#include "../data/output_file.h"
#include "../measure/ranking.h"
#include "../measure/results.h"
#include "../measure/worker.h"
#include "../plot/plot.h"
#include "../process/interrupt.h"
#include "../shapes/shape_list.h"
#include "../tune/provenance.h"
#include "../tune/work.h"
#include "base/paths.h"
#include "verbs.h"

static const struct option reference_option = {
    .name = "--reference",
    .value_name = "NAME",
    .help = "check the outputs against this kernel's, and time it too",
};
static const struct option tolerance_option = {
    .name = "--tolerance",
    .value_name = "BOUND",
    .help = "both rtol and atol for that check (default: by dtype)",
};
static const struct option spec_option = {
    .name = "--spec",
    .value_name = "SPEC",
    .help = "check as this tuned spec does, by default at its shapes",
};
static const struct option save_option = {
    .name = "--save",
    .help = "record the timings to steer the choice, if the variants agree",
};
static const struct option *const options[] = {
    &shapes_option,      &reference_option,   &tolerance_option,
    &save_option,        &plot_option,        &warmup_option,
    &repetitions_option, &timeout_option,     &l2_option,
    &seed_option,        &gpu_option,         &trust_option,
    &copy_option,        &trusted_key_option, &spec_option,
    &work_option,        &target_option,      NULL,
};

/* A shape for each combination of the values, which are lists with commas. */
static tc_status combine(const struct assignments *given, struct shapes *shapes)
{
    json_t *choices = new_object();
    for (size_t i = 0; i < given->count; i++) {
        json_t *values = json_array();
        json_object_set_new(choices, given->items[i].name, values);
        char *rest = format("%s", given->items[i].value);
        while (rest) {
            json_array_append_new(values, json_string_nocheck(strsep(&rest, ",")));
        }
    }
    return shapes_add_combinations(shapes, &(struct shape){.origin = "the command line"}, choices);
}

/* The spec's shapes serve only if the command gives neither values nor a file. */
static tc_status read_shapes(struct command *command, const struct spec *spec,
                             const struct entries *variants, struct shapes *shapes)
{
    struct shape given = {0};
    TRY(assignments_from_operands(&given.inputs, command));
    const char *path = command_value(command, &shapes_option);
    if (!path && given.inputs.count == 0) {
        *shapes = spec->shapes;
        path = spec->shape_list;
    }
    if (!path) {
        return shapes->count > 0 ? TC_OK : combine(&given.inputs, shapes);
    }
    tc_status status = shapes_share(&(struct shapes){&given, .count = 1}, &spec->inputs);
    const struct shape_list list = {path, command->operands[0], variants, .shared = &given.inputs};
    return status == TC_OK ? shape_list_read(&list, shapes) : status;
}

/* Without --spec, it is as if there were one that says nothing. */
static tc_status read_spec(struct command *command, struct tuning *tuning)
{
    const char *path = command_value(command, &spec_option);
    if (!path && (command_has(command, &work_option) || command_has(command, &target_option))) {
        return fail_usage(command, "--work and --target have no use without --spec");
    }
    tuning->spec.method = default_method;
    tuning->spec.tolerance = default_tolerance;
    static const struct option *const judges[] = {&spec_option, &reference_option, NULL};
    tc_status status = command_at_most_one(command, judges);
    return status == TC_OK && path ? work_recall(command, path, tuning) : status;
}

static tc_status read_settings(struct command *command, const struct spec *spec,
                               struct benchmark *benchmark)
{
    benchmark->method = spec->method;
    benchmark->method.search = SEARCH_EXHAUSTIVE;
    benchmark->tolerance = spec->tolerance;
    benchmark->checker = spec->checker;
    benchmark->compares_variants = command_has(command, &save_option);
    const char *bound = command_value(command, &tolerance_option);
    double *rtol = &benchmark->tolerance.rtol;
    if (bound && !(parse_real(bound, rtol) && *rtol >= 0 && *rtol < 1)) {
        return fail_usage(command, "--tolerance is '%s'; give a number below 1, such as 0.01",
                          bound);
    }
    benchmark->tolerance.atol = bound ? benchmark->tolerance.rtol : benchmark->tolerance.atol;
    return method_read_options(command, &benchmark->method);
}

static tc_status enter(struct command *command, const struct entries *variants,
                       struct tuning *tuning)
{
    struct benchmark_results *results = &tuning->results;
    const char *reference = command_value(command, &reference_option);
    reference = reference ? reference : tuning->spec.reference_name;
    struct entries references;
    if (tuning->reference.entry) {
        results_add(results, (struct timed_kernel){ROLE_REFERENCE, "reference",
                                                   .entry = tuning->reference.entry});
    }
    if (reference) {
        results_add(results, (struct timed_kernel){ROLE_REFERENCE, reference, NULL, command->cache,
                                                   reference});
    }
    for (size_t i = 0; i < variants->count; i++) {
        results_add(results, (struct timed_kernel){ROLE_CANDIDATE, entry_label(variants->items[i]),
                                                   .entry = variants->items[i]});
    }
    results_add(results, (struct timed_kernel){ROLE_DISPATCH, "tc_dispatch", NULL, command->cache,
                                               command->operands[0]});
    return reference ? entries_list(command->cache, reference, &references) : TC_OK;
}

static tc_status measure(const struct benchmark_results *results)
{
    const struct benchmark *benchmark = &results->benchmark;
    struct worker worker;
    tc_status status = worker_open(benchmark, &worker);
    for (size_t i = 0; status == TC_OK && i < benchmark->problem_count; i++) {
        progress_show("measuring", i, benchmark->problem_count, benchmark->problems[i].label);
        status = worker_measure(&worker, i, results_scores(results, i));
    }
    worker_close(&worker);
    progress_clear();
    return status;
}

static tc_status save(const struct command *command, const struct benchmark_results *results,
                      json_t *facts)
{
    const struct benchmark *benchmark = &results->benchmark;
    tc_change *change = NULL;
    int64_t revision = 0;
    tc_status status = tc_begin_change(command_value(command, &cache_option), command->operands[0],
                                       TC_WRITE_APPEND, &change);
    for (size_t i = 0; status == TC_OK && i < benchmark->timed_kernel_count; i++) {
        const tc_entry *entry = benchmark->timed_kernels[i].entry;
        if (benchmark->timed_kernels[i].role == ROLE_CANDIDATE) {
            status = results_record(results, i, provenance_of_entry(entry), change);
        }
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, &revision);
        set_nonzero(facts, "revision", revision);
    }
    tc_free_change(change);
    return status;
}

static bool has_failures(const struct benchmark_results *results)
{
    for (size_t i = 0; i < results->benchmark.problem_count * results->benchmark.timed_kernel_count;
         i++) {
        if (score_disqualifies(&results->scores[i])) {
            return true;
        }
    }
    return false;
}

static tc_status report_failures(const struct command *command,
                                 const struct benchmark_results *results)
{
    const struct benchmark *benchmark = &results->benchmark;
    size_t failures = 0;
    for (size_t problem = 0; problem < benchmark->problem_count; problem++) {
        for (size_t i = 0; i < benchmark->timed_kernel_count; i++) {
            const struct score *score = &results_scores(results, problem)[i];
            if (score_disqualifies(score)) {
                print_message("%s at %s: %s", benchmark->timed_kernels[i].label,
                              benchmark->problems[problem].label, score->reason);
                failures++;
            }
        }
    }
    if (failures > 0) {
        return fail(TC_ERROR_KERNEL, "%zu runs failed or were wrong%s", failures,
                    command_has(command, &save_option) ? ", so nothing was saved" : "");
    }
    size_t unsolved = results_count_unsolved(results);
    return unsolved == 0 ? TC_OK
                         : fail(TC_ERROR_NO_MATCH, "no variant fits %zu of the shapes", unsolved);
}

static tc_status report(const struct command *command, const struct benchmark_results *results)
{
    interrupt_allow();
    json_t *facts = new_object();
    set_text(facts, "name", command->operands[0]);
    results_add_facts(results, facts);
    set_nonzero(facts, "revision", 0);

    /* Its timings at other shapes would steer the choice towards a broken variant. */
    bool will_save = command_has(command, &save_option) && !has_failures(results);
    tc_status status = will_save ? save(command, results, facts) : TC_OK;
    const char *plot = command_value(command, &plot_option);
    if (status == TC_OK && plot) {
        const char *svg = plot_draw(facts, results_conditions(facts));
        status = output_file_write(plot, svg, strlen(svg));
    }
    set_text(facts, "plot", status == TC_OK ? plot : NULL);
    if (command_has(command, &json_option)) {
        print_json(facts);
    } else {
        ranking_print(facts, SIZE_MAX);
        if (get_number(facts, "revision") > 0) {
            printf("The timings are saved as revision %.0f.\n", get_number(facts, "revision"));
        }
    }
    return status == TC_OK ? report_failures(command, results) : status;
}

/* Timings are saved with the name, so it must be one of ours, in the layer that is written. */
static tc_status check_can_save(const struct command *command)
{
    const char *name = command->operands[0];
    const char *path = command_value(command, &cache_option);
    char root[PATH_MAX];
    tc_change *change = NULL;
    tc_cache *first_layer;
    struct entries entries;
    tc_status status = tc_begin_change(path, name, TC_WRITE_APPEND, &change);
    if (status == TC_OK) {
        status = path_for_writing(path, root);
    }
    if (status == TC_OK) {
        status = command_open_another(command, root, &first_layer);
    }
    if (status == TC_OK) {
        status = entries_list(first_layer, name, &entries);
    }
    tc_free_change(change);
    return status == TC_OK ? TC_OK : fail_within(status, "--save needs a name in the first layer");
}

/* What would otherwise fail only after all the measuring. */
static tc_status check_outputs(const struct command *command)
{
    const char *plot = command_value(command, &plot_option);
    struct output_file plot_file;
    tc_status status = plot ? output_file_plan(plot, &plot_file) : TC_OK;
    return status == TC_OK && command_has(command, &save_option) ? check_can_save(command) : status;
}

static tc_status prepare(struct command *command, struct tuning *tuning)
{
    const char *name = command->operands[0];
    struct entries variants;
    struct shapes *shapes = &tuning->shapes;
    TRY(command_open_cache(command));
    TRY(entries_list(command->cache, name, &variants));
    TRY(entries_check_variants(command->cache, name));
    TRY(entries_keep_runnable(&variants, name));
    TRY(read_shapes(command, &tuning->spec, &variants, shapes));
    TRY(shapes_share(shapes, &tuning->spec.inputs));
    if (command_has(command, &spec_option)) {
        TRY(spec_check_judgeable(&tuning->spec, shapes));
    }
    TRY(enter(command, &variants, tuning));
    return results_plan(&tuning->results, &variants, shapes, tuning->ordinal);
}

static tc_status bench(struct command *command)
{
    struct tuning *tuning = allocate(1, sizeof *tuning);
    int64_t ordinal = 0;
    tc_status status = command_number(command, &gpu_option, MAX_DEVICES - 1, &ordinal);
    tuning->ordinal = (int)ordinal;
    if (status == TC_OK) {
        status = read_spec(command, tuning);
    }
    if (status == TC_OK) {
        status = read_settings(command, &tuning->spec, &tuning->results.benchmark);
    }
    if (status == TC_OK) {
        status = prepare(command, tuning);
    }
    if (status == TC_OK) {
        status = check_outputs(command);
    }
    if (status == TC_OK) {
        status = measure(&tuning->results);
    }
    return status == TC_OK ? report(command, &tuning->results) : status;
}

const struct verb bench_verb = {
    .name = "bench",
    .operands = "NAME|@ID [NAME=VALUE[,VALUE]...]...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .summary = "time the variants of a name",
    .description =
        "Times every variant of a name, and tc_dispatch on it, side by side. Give values\n"
        "as for 'run'; a list of them gives a shape for each.\n",
    .examples = "  tilecache bench matmul m=1,16,256 n=4096 k=4096\n"
                "  tilecache bench matmul --shapes shapes.csv --reference cublas --save\n"
                "  tilecache bench matmul --spec matmul.json\n",
    .run = bench,
};
