#include "axes.h"

#include <inttypes.h>
#include <string.h>

#include "../cache/params.h"
#include "../cli/memory.h"
#include "../cli/number.h"

enum { MAX_VALUES = 100000000, MAX_COMBINATIONS = 1000000, MAX_CHECKED_SHAPES = 1000000000 };

static bool parse_value(const char *text, int64_t *value)
{
    *value = same_text(text, "true");
    return *value || same_text(text, "false") || parse_integer(text, value);
}

/* Cuts `text` at `separator`, and returns what follows it, or NULL. */
static char *cut(char *text, const char *separator)
{
    char *at = strstr(text, separator);
    if (!at) {
        return NULL;
    }
    *at = '\0';
    return at + strlen(separator);
}

static bool parse_series(char *text, struct series *series)
{
    char *last_text = cut(text, "..");
    const char *step_text = last_text ? cut(last_text, ":") : NULL;
    int64_t last;
    int64_t distance;
    if (!parse_value(text, &series->first) || !parse_value(last_text ? last_text : text, &last) ||
        !parse_integer(step_text ? step_text : "1", &series->step) || series->step <= 0 ||
        __builtin_sub_overflow(last, series->first, &distance) || distance < 0) {
        return false;
    }
    series->count = (size_t)(distance / series->step) + 1;
    return true;
}

static tc_status read_series(const char *text, struct axis *axis)
{
    char *rest = format("%s", text);
    while (rest) {
        struct series series;
        if (!parse_series(strsep(&rest, ","), &series)) {
            return fail(TC_ERROR_ARGUMENT,
                        "%s is '%s'; expected whole numbers or rising ranges, such as "
                        "1..64,128..4096:128",
                        axis->name, text);
        }
        if (series.count > MAX_VALUES - axis->value_count) {
            return fail(TC_ERROR_ARGUMENT, "%s has over %d values; check them in parts", axis->name,
                        MAX_VALUES);
        }
        axis->series = grow(axis->series, axis->series_count, sizeof series);
        axis->series[axis->series_count++] = series;
        axis->value_count += series.count;
    }
    return TC_OK;
}

static tc_status read_axis(const struct assignment *input, const struct entries *entries,
                           struct axis *axis)
{
    const tc_param_info *param =
        entries->count > 0 ? find_param(entries->items[0], input->name, NULL) : NULL;
    *axis = (struct axis){.name = input->name};
    axis->is_dtype = entries->count > 0 && names_the_dtype(entries->items[0], input->name);
    axis->swept_name = axis->is_dtype ? first_tensor(entries->items[0])->name : input->name;
    if (!axis->is_dtype && (!param || param->kind == TC_PARAM_INT)) {
        return read_series(input->value, axis);
    }
    if (param && takes_memory(param) && !value_is_made_up(input->value)) {
        return fail(TC_ERROR_ARGUMENT, "check reads no tensors; give the symbols of %s, not '%s'",
                    input->name, input->value);
    }
    axis->text = input->value;
    return read_series("0", axis);
}

tc_status axes_read(const struct assignments *inputs, const struct entries *entries,
                    struct axes *axes)
{
    *axes = (struct axes){allocate(inputs->count + 1, sizeof *axes->items), inputs->count};
    size_t longest = 0;
    for (size_t i = 0; i < axes->count; i++) {
        TRY(read_axis(&inputs->items[i], entries, &axes->items[i]));
        longest = axes->items[i].value_count >= axes->items[longest].value_count ? i : longest;
    }
    struct axis moved = axes->items[longest];
    size_t combinations = 1;
    for (size_t i = 0; i + 1 < axes->count; i++) {
        axes->items[i] = axes->items[i < longest ? i : i + 1];
        combinations *= axes->items[i].value_count;
        if (combinations > MAX_COMBINATIONS) {
            return fail(TC_ERROR_ARGUMENT,
                        "the symbols other than %s have over %d combinations; give fewer values",
                        moved.name, MAX_COMBINATIONS);
        }
    }
    if (combinations * moved.value_count > MAX_CHECKED_SHAPES) {
        return fail(TC_ERROR_ARGUMENT, "there are over %d combinations; check them in parts",
                    MAX_CHECKED_SHAPES);
    }
    axes->items[axes->count > 0 ? axes->count - 1 : 0] = moved;
    return TC_OK;
}

const char *series_text(const struct series *series)
{
    if (series->count == 1) {
        return format("%" PRId64, series->first);
    }
    const char *step = series->step > 1 ? format(":%" PRId64, series->step) : "";
    return format("%" PRId64 "..%" PRId64 "%s", series->first,
                  series_value(series, series->count - 1), step);
}
