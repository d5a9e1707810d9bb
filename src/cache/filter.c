#include "filter.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../cli/age.h"
#include "../cli/memory.h"
#include "../cli/report.h"

const struct option name_filter = {
    .name = "--name",
    .value_name = "TEXT",
    .help = "only entries with this in their name",
    .is_repeatable = true,
};
const struct option signature_filter = {
    .name = "--signature",
    .value_name = "TEXT",
    .help = "... in their signature; spaces do not count",
    .is_repeatable = true,
};
const struct option target_filter = {
    .name = "--target",
    .value_name = "TEXT",
    .help = "... in their target",
    .is_repeatable = true,
};
const struct option source_filter = {
    .name = "--source",
    .value_name = "TEXT",
    .help = "... in their source",
    .is_repeatable = true,
};
const struct option config_filter = {
    .name = "--config",
    .value_name = "KEY=VALUE",
    .help = "only entries tuned to this value",
    .is_repeatable = true,
};
const struct option newer_filter = {
    .name = "--newer",
    .value_name = "AGE",
    .help = "only entries younger than this, such as 10m or 2d",
};
const struct option older_filter = {
    .name = "--older",
    .value_name = "AGE",
    .help = "only entries older than this",
};

static bool name_has(const tc_entry *entry, const char *text)
{
    return strstr(tc_entry_describe(entry)->name, text) != NULL;
}

static bool target_has(const tc_entry *entry, const char *text)
{
    return strstr(tc_entry_describe(entry)->target, text) != NULL;
}

static const char *without_spaces(const char *text)
{
    char *kept = allocate(strlen(text) + 1, 1);
    for (size_t length = 0; *text != '\0'; text++) {
        if (*text != ' ') {
            kept[length++] = *text;
        }
    }
    return kept;
}

static bool signature_has(const tc_entry *entry, const char *text)
{
    const char *signature = tc_entry_describe(entry)->signature;
    return strstr(without_spaces(signature), without_spaces(text)) != NULL;
}

/* A string needs no quotes, and True is as good as true: configs are written in Python. */
static bool value_is(const json_t *value, const char *text)
{
    if (json_is_boolean(value)) {
        return strcasecmp(text, json_is_true(value) ? "true" : "false") == 0;
    }
    const json_t *wanted = parse_json(text);
    return json_is_number(value) && json_is_number(wanted)
               ? json_number_value(value) == json_number_value(wanted)
               : json_equal(value, wanted) || same_text(json_string_value(value), text);
}

static bool config_has(const tc_entry *entry, const char *setting)
{
    const json_t *config = parse_json(tc_entry_describe(entry)->config);
    int key_length = (int)strcspn(setting, "=");
    const json_t *value = json_object_get(config, format("%.*s", key_length, setting));
    return value && value_is(value, setting + key_length + 1);
}

static bool source_has(const tc_entry *entry, const char *text)
{
    char *source = NULL;
    tc_status status = tc_entry_source(entry, &source);
    if (status != TC_OK && status != TC_ERROR_NO_MATCH) {
        print_message("warning: cannot search a source: %s", tc_last_error());
    }
    bool has = status == TC_OK && strstr(source, text);
    free(source);
    return has;
}

/* The source comes last, since it must be read. */
static const struct {
    const struct option *option;
    bool (*passes)(const tc_entry *entry, const char *value);
} tests[] = {
    {&name_filter, name_has},     {&target_filter, target_has}, {&signature_filter, signature_has},
    {&config_filter, config_has}, {&source_filter, source_has},
};

tc_status filter_start(struct command *command, struct filter *filter)
{
    *filter = (struct filter){command, time(NULL), .min_age = INT64_MIN, .max_age = INT64_MAX};
    const char *setting;
    for (size_t i = 0; (setting = command_nth_value(command, &config_filter, i)) != NULL; i++) {
        if (!strchr(setting, '=')) {
            return fail_usage(command, "--config takes KEY=VALUE, such as block_M=128; not '%s'",
                              setting);
        }
    }
    TRY(command_age(command, &newer_filter, &filter->max_age));
    return command_age(command, &older_filter, &filter->min_age);
}

static bool age_passes(const struct filter *filter, int64_t created)
{
    int64_t age;
    /* A bundle records no time. */
    if (created == 0 || __builtin_sub_overflow(filter->now, created, &age)) {
        return filter->min_age == INT64_MIN && filter->max_age == INT64_MAX;
    }
    return age >= filter->min_age && age <= filter->max_age;
}

bool filter_passes(const struct filter *filter, const tc_entry *entry)
{
    bool passes = age_passes(filter, tc_entry_describe(entry)->created);
    for (size_t i = 0; passes && i < COUNT_OF(tests); i++) {
        const char *value;
        for (size_t n = 0;
             passes && (value = command_nth_value(filter->command, tests[i].option, n)) != NULL;
             n++) {
            passes = tests[i].passes(entry, value);
        }
    }
    return passes;
}
