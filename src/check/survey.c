#include "survey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "../cli/memory.h"
#include "../cli/values.h"
#include "calls.h"
#include "model/target.h"

enum { WORD_BITS = 64 };

/* One series of the last axis, with a value for each of the others. */
struct line {
    struct survey *survey;
    struct axes axes;
    tc_symbol_value *given;
    tc_sweep sweep;
};

static bool is_set(const uint64_t *bits, size_t index)
{
    return bits[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static void add_range(struct surveyed_target *target, const char *shapes, size_t count)
{
    json_t *row = add_row(target->ranges);
    set_text(row, "label", shapes);
    set_integer(row, "shape_count", (int64_t)count);
    set_text(row, "reason", tc_last_error());
}

static const char *range_text(const struct line *line, const struct series *range)
{
    struct text text = {0};
    for (size_t i = 0; i < line->axes.count; i++) {
        const struct axis *axis = &line->axes.items[i];
        const char *value =
            i < line->sweep.ngiven ? format("%" PRId64, line->given[i].value) : series_text(range);
        text_separate(&text, " ");
        text_add(&text, "%s=%s", axis->name, axis->text ? axis->text : value);
    }
    return finish(&text);
}

static void explain_range(const struct line *line, struct surveyed_target *target,
                          const struct series *range)
{
    const char *shapes = range_text(line, range);
    tc_sweep first = line->sweep;
    first.first = range->first;
    first.count = 1;
    uint64_t gap;
    tc_find_gaps(target->cache, line->survey->name, &first, &gap);
    add_range(target, shapes, range->count);
}

static void sum_up(const struct line *line, struct surveyed_target *target, const uint64_t *gaps)
{
    const struct series whole = {line->sweep.first, line->sweep.step, line->sweep.count};
    size_t length = 0;
    for (size_t i = 0; i <= whole.count; i++) {
        if (i < whole.count && is_set(gaps, i)) {
            length++;
            continue;
        }
        if (length > 0 && target->range_count++ < MAX_RANGES_SHOWN) {
            struct series range = {series_value(&whole, i - length), whole.step, length};
            explain_range(line, target, &range);
        }
        target->gap_count += length;
        length = 0;
    }
}

/* Returns the list for the last axis to fill, or NULL if that takes none. */
static json_t *start_gap(const struct line *line)
{
    json_t *shape = add_row(line->survey->gaps);
    json_t *values = NULL;
    for (size_t i = 0; i < line->axes.count; i++) {
        const struct axis *axis = &line->axes.items[i];
        if (axis->text) {
            set_text(shape, axis->name, axis->text);
        } else if (i < line->sweep.ngiven) {
            set_integer(shape, axis->name, line->given[i].value);
        } else {
            values = json_array();
            json_object_set_new(shape, axis->name, values);
        }
    }
    return values;
}

static void keep_gaps(const struct line *line, const struct series *series, const uint64_t *gaps)
{
    json_t *values = NULL;
    for (size_t i = 0; i < series->count; i++) {
        if (!is_set(gaps, i) || line->survey->gap_count++ >= MAX_MEASURED_SHAPES) {
            continue;
        }
        values = values ? values : start_gap(line);
        if (values) {
            json_array_append_new(values, json_integer(series_value(series, i)));
        }
    }
}

static tc_status survey_series(struct line *line, const struct series *series)
{
    struct survey *survey = line->survey;
    size_t word_count = TC_GAP_WORDS(series->count);
    uint64_t *anywhere = calloc(2 * word_count, sizeof *anywhere);
    if (!anywhere) {
        return fail_no_memory();
    }
    uint64_t *here = anywhere + word_count;
    line->sweep.first = series->first;
    line->sweep.step = series->step;
    line->sweep.count = series->count;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < survey->target_count; i++) {
        status = tc_find_gaps(survey->targets[i].cache, survey->name, &line->sweep, here);
        if (status == TC_ERROR_NO_MATCH) {
            sum_up(line, &survey->targets[i], here);
            for (size_t word = 0; word < word_count; word++) {
                anywhere[word] |= here[word];
            }
            status = TC_OK;
        }
    }
    survey->shape_count += series->count;
    keep_gaps(line, series, anywhere);
    free(anywhere);
    return status;
}

static tc_status survey_from_axis(struct line *line, size_t index)
{
    const struct axis *axis = &line->axes.items[index];
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < axis->series_count; i++) {
        const struct series *series = &axis->series[i];
        if (index == line->sweep.ngiven) {
            status = survey_series(line, series);
            continue;
        }
        for (size_t j = 0; status == TC_OK && j < series->count; j++) {
            line->given[index] = (tc_symbol_value){axis->swept_name, series_value(series, j)};
            status = survey_from_axis(line, index + 1);
        }
    }
    return status;
}

tc_status survey_ranges(struct survey *survey, const struct assignments *inputs)
{
    struct line line = {.survey = survey, .sweep = TC_SWEEP_INIT};
    line.sweep.signature = survey->signature;
    TRY(axes_read(inputs, &survey->variants, &line.axes));
    TRY(calls_infer(&survey->variants, &line.axes, &line.sweep.signature));
    set_flag(survey->signatures, line.sweep.signature, true);
    if (line.axes.count == 0) {
        return survey_series(&line, &(struct series){.step = 1, .count = 1});
    }
    line.given = allocate(line.axes.count, sizeof *line.given);
    line.sweep.given = line.given;
    line.sweep.ngiven = line.axes.count - 1;
    line.sweep.symbol = line.axes.items[line.sweep.ngiven].swept_name;
    return survey_from_axis(&line, 0);
}

/* The call as it would be made on the target, wherever it was recorded. */
static const tc_arg *move_call(const struct recorded_call *call, const char *target)
{
    tc_arg *args = allocate(call->count + 1, sizeof *args);
    for (size_t i = 0; i < call->count; i++) {
        args[i] = call->args[i];
        if (args[i].kind == TC_ARG_TENSOR && args[i].value.tensor) {
            tc_tensor *tensor = allocate(1, sizeof *tensor);
            *tensor = *args[i].value.tensor;
            tensor->device = (tc_device){target_text_device_type(target), 0};
            args[i] = tc_arg_tensor(tensor);
        }
    }
    return args;
}

tc_status survey_call(struct survey *survey, const struct recorded_call *call)
{
    bool is_gap = false;
    for (size_t i = 0; i < survey->target_count; i++) {
        struct surveyed_target *target = &survey->targets[i];
        const tc_arg *args = move_call(call, target->name);
        const tc_entry *entry;
        tc_status status = call->flaw
                               ? fail(TC_ERROR_NO_MATCH, "%s", call->flaw)
                               : tc_lookup(target->cache, survey->name, args, call->count, &entry);
        is_gap |= status != TC_OK;
        target->gap_count += status != TC_OK;
        if (status != TC_OK && target->range_count++ < MAX_RANGES_SHOWN) {
            add_range(target, call->label, 1);
        }
    }
    survey->is_from_record = true;
    survey->shape_count++;
    if (is_gap && survey->gap_count++ < MAX_MEASURED_SHAPES) {
        json_t *line = add_row(survey->gaps);
        set_text(line, "name", survey->name);
        json_object_set(line, "args", call->written);
    }
    return TC_OK;
}
