#include <sched.h>
#include <string.h>

#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/number.h"
#include "../cli/report.h"
#include "../data/output_file.h"
#include "../plot/plot.h"
#include "../process/interrupt.h"
#include "../shapes/shape_list.h"
#include "../tune/summary.h"
#include "../tune/work.h"
#include "verbs.h"

enum { MAX_JOBS = 1024, MAX_SHARDS = 100000 };

static const struct option only_option = {
    .name = "--only",
    .value_name = "build|measure",
    .help = "do one half, for when they are on different machines",
};
static const struct option shard_option = {
    .name = "--shard",
    .value_name = "I/N",
    .help = "take every Nth candidate, from the Ith",
};
static const struct option jobs_option = {
    .name = "--jobs",
    .value_name = "N",
    .help = "builds at a time (default: one for each processor)",
};
static const struct option include_option = {
    .name = "--include",
    .value_name = "DIR",
    .help = "a further directory of headers; may be repeated",
    .is_repeatable = true,
};
static const struct option remeasure_option = {
    .name = "--remeasure",
    .help = "ignore saved timings",
};
static const struct option retry_option = {
    .name = "--retry",
    .help = "build again what failed to build before",
};
static const struct option *const options[] = {
    &shapes_option,  &plot_option, &search_option, &warmup_option,    &repetitions_option,
    &timeout_option, &l2_option,   &seed_option,   &remeasure_option, &retry_option,
    &work_option,    &only_option, &shard_option,  &jobs_option,      &target_option,
    &include_option, &gpu_option,  &trust_option,  &copy_option,      NULL,
};

static tc_status read_shard(struct command *command, struct tuning *tuning)
{
    const char *given = command_value(command, &shard_option);
    char *count_text = format("%s", given ? given : "1/1");
    const char *index_text = strsep(&count_text, "/");
    int64_t index = 0;
    int64_t count = 0;
    bool is_read =
        count_text && parse_integer(index_text, &index) && parse_integer(count_text, &count);
    if (!is_read || index < 1 || index > count || count > MAX_SHARDS) {
        return fail_usage(command, "--shard is '%s'; give I/N, with I from 1 to N", given);
    }
    tuning->shard = (size_t)index - 1;
    tuning->shard_count = (size_t)count;
    return TC_OK;
}

static tc_status read_includes(const struct command *command, struct build_options *build_options)
{
    const char **include = allocate(command->setting_count + 1, sizeof *include);
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && command_nth_value(command, &include_option, i); i++) {
        status = path_resolve(command_nth_value(command, &include_option, i), &include[i]);
    }
    build_options->include = include;
    return status;
}

static int count_processors(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

static tc_status read_build_options(struct command *command, struct build_options *build_options)
{
    int64_t jobs = count_processors();
    const char *only = command_value(command, &only_option);
    if (only && !same_text(only, "build") && !same_text(only, "measure")) {
        return fail_usage(command, "--only is '%s'; give build or measure", only);
    }
    build_options->may_build = !same_text(only, "measure");
    build_options->retries = command_has(command, &retry_option);
    tc_status status = command_number(command, &jobs_option, MAX_JOBS, &jobs);
    if (status == TC_OK && jobs == 0) {
        return fail_usage(command, "--jobs is 0; give at least 1, or leave it out");
    }
    build_options->jobs = (size_t)jobs;
    return status == TC_OK ? read_includes(command, build_options) : status;
}

static tc_status read_command(struct command *command, struct tuning *tuning)
{
    int64_t ordinal = 0;
    tc_status status = read_shard(command, tuning);
    if (status == TC_OK) {
        status = read_build_options(command, &tuning->build_options);
    }
    if (status == TC_OK) {
        status = command_number(command, &gpu_option, MAX_DEVICES - 1, &ordinal);
    }
    if (status == TC_OK) {
        status = work_locate(command, command->operands[0], tuning);
    }
    if (status == TC_OK) {
        status = method_read_options(command, &tuning->spec.method);
    }
    tuning->ordinal = (int)ordinal;
    tuning->shape_list = command_value(command, &shapes_option);
    tuning->will_measure = !same_text(command_value(command, &only_option), "build");
    tuning->remeasures = command_has(command, &remeasure_option);
    return status;
}

static tc_status draw(const struct command *command, const struct tuning *tuning, json_t *facts)
{
    const char *path = command_value(command, &plot_option);
    const char *svg = plot_draw(facts, results_conditions(facts));
    const char *own = format("%s/plots/%s.svg", tuning->build_options.directory,
                             word_for_file(tuning->spec.name));
    set_text(facts, "plot", path ? path : own);
    return path ? output_file_write(path, svg, strlen(svg)) : file_write(own, svg, strlen(svg));
}

/* One shard alone need not have a kernel for every shape, or any kernel at all. */
static tc_status conclude(const struct tuning *tuning)
{
    bool has_built = false;
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        has_built |= tuning->candidates[i].entry != NULL;
    }
    size_t unsolved = results_count_unsolved(&tuning->results);
    if (tuning->shard_count > 1 || (has_built && unsolved == 0)) {
        return TC_OK;
    }
    if (!has_built) {
        return fail(TC_ERROR_NO_MATCH, "no candidate could be built");
    }
    return fail(TC_ERROR_NO_MATCH, "no candidate passed at %zu of the %zu shapes%s", unsolved,
                tuning->results.benchmark.problem_count,
                tuning->filed ? "" : ", so nothing was stored");
}

static tc_status perform(struct command *command, struct tuning *tuning)
{
    const char *plot = command_value(command, &plot_option);
    struct output_file plot_file;
    TRY(plot ? output_file_plan(plot, &plot_file) : TC_OK);
    TRY(tuning_plan(tuning));
    work_occupy(&tuning->build_options);
    TRY(tuning_run(tuning));
    interrupt_allow();
    json_t *facts = summary_facts(tuning);
    tc_status status = tuning_has_winners(tuning) ? draw(command, tuning, facts) : TC_OK;
    if (command_has(command, &json_option)) {
        print_json(facts);
    } else {
        summary_print(facts);
    }
    return status == TC_OK ? conclude(tuning) : status;
}

static tc_status tune(struct command *command)
{
    struct tuning *tuning = allocate(1, sizeof *tuning);
    TRY(read_command(command, tuning));
    return perform(command, tuning);
}

const struct verb tune_verb = {
    .name = "tune",
    .operands = "SPEC",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .summary = "build candidates, and store the fastest correct one for each shape",
    .description =
        "Builds a kernel for each config of a spec, checks and times them at each shape,\n"
        "and files the winners under the spec's name. Builds and results are kept, so an\n"
        "interrupted run goes on where it stopped. The smallest spec:\n"
        "\n"
        "  { \"name\": \"scale\", \"signature\": \"x: f32[n], out y: f32[n]\",\n"
        "    \"source\": \"scale.c\", \"reference\": \"scale_ref\",\n"
        "    \"space\": { \"UNROLL\": [1, 4] }, \"shapes\": [{ \"n\": 4096 }] }\n"
        "\n"
        "scale.c defines call(), and gets UNROLL as a macro. scale_ref is a kernel in the\n"
        "cache whose results are right. docs/tuning.md has all the keys.\n",
    .examples = "  tilecache tune scale.json\n"
                "  tilecache tune gemm.json --shapes missed.jsonl --plot gemm.svg\n"
                "  tilecache tune gemm.json --only build --target sm_90a --work work --shard 1/4\n",
    .run = tune,
};
