#include <stdio.h>
#include <string.h>

#include "../cache/open.h"
#include "../check/survey.h"
#include "../cli/escape.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../data/output_file.h"
#include "../shapes/draft.h"
#include "../shapes/shape_list.h"
#include "base/json.h"
#include "model/target.h"
#include "verbs.h"

static const struct option target_option = {
    .name = "--target",
    .value_name = "TARGET",
    .help = "a GPU of the fleet, such as sm_90, or host; may be repeated",
    .is_required = true,
    .is_repeatable = true,
};
static const struct option signature_option = {
    .name = "--signature",
    .value_name = "TEXT",
    .help = "the calls that the symbols describe (default: a variant's)",
};
static const struct option gaps_option = {
    .name = "--gaps",
    .value_name = "FILE",
    .help = "write the gaps for tune --shapes; - prints them",
};
static const struct option *const options[] = {&target_option, &shapes_option, &signature_option,
                                               &gaps_option, NULL};

static bool prints_gaps(const struct command *command)
{
    return same_text(command_value(command, &gaps_option), "-");
}

static tc_status read_targets(struct command *command, struct survey *survey)
{
    const char *name;
    for (size_t i = 0; (name = command_nth_value(command, &target_option, i)) != NULL; i++) {
        int arch;
        if (target_parse_arch(name, &arch) != TC_OK) {
            return fail_usage(command, "%s: %s", target_option.name, tc_last_error());
        }
        survey->targets = grow(survey->targets, survey->target_count, sizeof *survey->targets);
        survey->targets[survey->target_count++] =
            (struct surveyed_target){name, .ranges = keep_json(json_array())};
    }
    return TC_OK;
}

static tc_status open_targets(struct command *command, struct survey *survey)
{
    const char *path = command_value(command, &cache_option);
    for (size_t i = 0; i < survey->target_count; i++) {
        command->target = survey->targets[i].name;
        TRY(command_open_another(command, path, &survey->targets[i].cache));
    }
    return TC_OK;
}

/* Told what the calls are, we can list them all as gaps of a name that is still to come. */
static tc_status list_variants(struct command *command, struct survey *survey)
{
    const char *signature = survey->signature;
    TRY(command_open_cache(command));
    if (signature) {
        TRY(draft_add(&survey->variants, signature));
    }
    struct entries filed;
    tc_status status = entries_list(command->cache, survey->name, &filed);
    for (size_t i = 0; i < filed.count; i++) {
        entries_add(&survey->variants, filed.items[i]);
    }
    return status == TC_ERROR_NO_MATCH && signature ? TC_OK : status;
}

static tc_status survey_file(struct survey *survey, const char *path,
                             const struct assignments *shared)
{
    const struct shape_list list = {path, survey->name, &survey->variants, shared,
                                    .needs_every_number = true};
    struct shapes shapes = {0};
    tc_status status = shape_list_read(&list, &shapes);
    for (size_t i = 0; status == TC_OK && i < shapes.count; i++) {
        const struct shape *shape = &shapes.items[i];
        status =
            shape->call ? survey_call(survey, shape->call) : survey_ranges(survey, &shape->inputs);
        if (status != TC_OK) {
            return fail_within(status, "%s", shape->origin);
        }
    }
    return status;
}

static json_t *gather_facts(const struct survey *survey)
{
    json_t *facts = new_object();
    json_t *signatures = json_array();
    json_t *targets = json_array();
    set_text(facts, "name", survey->name);
    json_object_set_new(facts, "signatures", signatures);
    set_integer(facts, "shape_count", (int64_t)survey->shape_count);
    set_integer(facts, "gap_count", (int64_t)survey->gap_count);
    json_object_set_new(facts, "targets", targets);
    const char *signature;
    json_t *flag;
    json_object_foreach (survey->signatures, signature, flag) {
        json_array_append_new(signatures, json_string(signature));
    }
    for (size_t i = 0; i < survey->target_count; i++) {
        const struct surveyed_target *target = &survey->targets[i];
        json_t *row = add_row(targets);
        set_text(row, "target", target->name);
        set_integer(row, "gap_count", (int64_t)target->gap_count);
        set_integer(row, "range_count", (int64_t)target->range_count);
        json_object_set(row, "ranges", target->ranges);
    }
    return facts;
}

static void print_target(const struct surveyed_target *target, size_t shape_count)
{
    printf("%s: %zu of %zu shapes are covered\n", escape(target->name),
           shape_count - target->gap_count, shape_count);
    size_t index;
    const json_t *range;
    json_array_foreach(target->ranges, index, range)
    {
        printf("  %s\n", escape(json_get_string(range, "label")));
        char *reason = format("%s", json_get_string(range, "reason"));
        while (reason) {
            printf("    %s\n", escape(strsep(&reason, "\n")));
        }
    }
    if (target->range_count > MAX_RANGES_SHOWN) {
        printf("  and %zu more ranges\n", target->range_count - MAX_RANGES_SHOWN);
    }
}

static void print_survey(const struct survey *survey)
{
    const char *signature;
    json_t *flag;
    json_object_foreach (survey->signatures, signature, flag) {
        printf("%s(%s)\n", escape(survey->name), escape(signature));
    }
    for (size_t i = 0; i < survey->target_count; i++) {
        print_target(&survey->targets[i], survey->shape_count);
    }
}

static const char *gaps_text(const struct survey *survey)
{
    if (!survey->is_from_record || survey->gap_count == 0) {
        return format("%s\n", json_text(survey->gaps));
    }
    struct text lines = {0};
    size_t index;
    const json_t *call;
    json_array_foreach(survey->gaps, index, call)
    {
        text_add(&lines, "%s\n", json_text(call));
    }
    return finish(&lines);
}

static tc_status write_gaps(const struct command *command, const struct survey *survey)
{
    const char *path = command_value(command, &gaps_option);
    const char *text = gaps_text(survey);
    if (survey->gap_count > MAX_MEASURED_SHAPES) {
        print_message("only the first %d gaps are listed, since tune takes no more",
                      MAX_MEASURED_SHAPES);
    }
    if (prints_gaps(command)) {
        fputs(escape_lines(text), stdout);
        return TC_OK;
    }
    return output_file_write(path, text, strlen(text));
}

static tc_status report(const struct command *command, const struct survey *survey)
{
    if (command_has(command, &json_option)) {
        print_json(gather_facts(survey));
    } else if (!prints_gaps(command)) {
        print_survey(survey);
    }
    TRY(command_has(command, &gaps_option) ? write_gaps(command, survey) : TC_OK);
    if (survey->gap_count > 0) {
        return fail(TC_ERROR_NO_MATCH, "'%s' lacks a kernel for %zu of %zu shapes", survey->name,
                    survey->gap_count, survey->shape_count);
    }
    return TC_OK;
}

static tc_status check(struct command *command)
{
    const char *path = command_value(command, &shapes_option);
    struct survey survey = {
        .name = command->operands[0],
        .signature = command_value(command, &signature_option),
        .gaps = keep_json(json_array()),
        .signatures = new_object(),
    };
    if (prints_gaps(command) && command_has(command, &json_option)) {
        return fail_usage(command, "--json and --gaps - would both print; give --gaps a file");
    }
    struct assignments inputs = {0};
    TRY(assignments_from_operands(&inputs, command));
    TRY(read_targets(command, &survey));
    TRY(open_targets(command, &survey));
    TRY(list_variants(command, &survey));
    TRY(path ? survey_file(&survey, path, &inputs) : survey_ranges(&survey, &inputs));
    return report(command, &survey);
}

const struct verb check_verb = {
    .name = "check",
    .operands = "NAME [SYMBOL=VALUES]...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .summary = "find the shapes that no kernel covers, with no GPU",
    .description =
        "Says for which shapes tc_lookup would fail on each target, and exits with 1 if\n"
        "there are any. VALUES are numbers and ranges, FIRST..LAST or FIRST..LAST:STEP,\n"
        "joined by commas. Every combination is checked.\n",
    .examples = "  tilecache check matmul m=1..1000000 n=1024,2048 --target sm_80 --target sm_90\n"
                "  tilecache check matmul --shapes shapes.csv --target sm_90 --gaps gaps.json\n",
    .run = check,
};
