#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cache/entries.h"
#include "../cache/facts.h"
#include "../cache/open.h"
#include "../cli/escape.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../code/launcher.h"
#include "base/json.h"
#include "verbs.h"

static const struct option source_option = {
    .name = "--source",
    .help = "print the source kept with the entry",
};
static const struct option code_option = {
    .name = "--code",
    .help = "print a C function that launches the entry",
};
static const struct option history_option = {
    .name = "--history",
    .help = "list the name's revisions, newest first",
};
static const struct option *const views[] = {&source_option, &code_option, &history_option, NULL};

static const struct field entry_fields[] = {
    {"name", "name", NULL},
    {"id", "id", NULL},
    {"refused", "refusal", NULL},
    {"signature", "signature", NULL},
    {"assumed", "assumed", NULL},
    {"target", "target", NULL},
    {"cpu", "cpu", NULL},
    {"abi", "abi", NULL},
    {"launch", "launch", NULL},
    {"config", "config", NULL},
    {"default", "default", NULL},
    {"producer", "producer", NULL},
    {"key", "key", NULL},
    {"binary", "binary", NULL},
    {"size", "size", show_size},
    {"source kept", "has_source", NULL},
    {"created", "created", show_time},
    {0},
};

static const struct field param_columns[] = {
    {"PARAMETER", "name", NULL},    {"KIND", "kind", NULL},     {"ROLE", "role", NULL},
    {"DTYPE", "dtype", NULL},       {"SHAPE", "shape", NULL},   {"STRIDES", "strides", NULL},
    {"OPTIONAL", "optional", NULL}, {"ZEROED", "zeroed", NULL}, {0},
};

static const struct field symbol_columns[] = {
    {"SYMBOL", "name", NULL},
    {"DTYPE", "dtype", NULL},
    {"FOLLOWS AS AN INTEGER", "follows", NULL},
    {0},
};

static const struct field measurement_columns[] = {
    {"MEASURED ON", "target", NULL},          {"MODEL", "gpu_model", NULL}, {"AT", "point", NULL},
    {"LATENCY", "latency_ns", show_duration}, {"DETAILS", "details", NULL}, {0},
};

static const struct field weight_columns[] = {
    {"WEIGHT", "name", NULL},
    {"DTYPE", "dtype", NULL},
    {"SHAPE", "shape", NULL},
    {"OFFSET", "offset", NULL},
    {0},
};

static const struct field revision_columns[] = {
    {"REVISION", "revision", NULL},
    {"CREATED", "created", show_time},
    {"ACTION", "action", NULL},
    {"BASE", "base", NULL},
    {"ADDED", "added_count", NULL},
    {"REMOVED", "removed_count", NULL},
    {0},
};

static const struct field step_columns[] = {{"STEP", "number", NULL}, {"DOES", "text", NULL}, {0}};

/* A program's launch description is too long for one line, so it becomes a table. */
static json_t *take_steps(json_t *facts)
{
    json_t *steps = keep_json(json_array());
    if (!same_text(json_get_string(facts, "abi"), "program")) {
        return steps;
    }
    for (char *rest = format("%s", json_get_string(facts, "launch")); rest;) {
        const char *text = strsep(&rest, ";");
        json_t *step = add_row(steps);
        set_integer(step, "number", (int64_t)json_array_size(steps));
        set_text(step, "text", text + strspn(text, " "));
    }
    json_object_del(facts, "launch");
    return steps;
}

static void print_entries(const json_t *all)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *facts = json_array_get(all, i);
        const json_t *steps = take_steps(facts);
        if (i > 0) {
            putchar('\n');
        }
        print_fields(entry_fields, facts);
        print_section(param_columns, json_object_get(facts, "params"));
        print_section(symbol_columns, json_object_get(facts, "symbols"));
        print_section(weight_columns, json_object_get(facts, "weights"));
        print_section(step_columns, steps);
        print_section(measurement_columns, json_object_get(facts, "measurements"));
    }
}

static tc_status show_facts(const struct command *command, const char *name)
{
    struct entries entries;
    TRY(entries_list(command->cache, name, &entries));
    json_t *all = json_array();
    for (size_t i = 0; i < entries.count; i++) {
        json_t *facts = add_row(all);
        facts_add_summary(facts, entries.items[i]);
        facts_add_details(facts, entries.items[i]);
    }
    if (command_has(command, &json_option)) {
        print_json(all);
    } else {
        print_entries(all);
    }
    json_decref(all);
    return TC_OK;
}

static void print_document(const struct command *command, const char *key, const char *text)
{
    if (!command_has(command, &json_option)) {
        fputs(escape_lines(text), stdout);
        return;
    }
    json_t *object = json_object();
    set_text(object, key, text);
    print_json(object);
    json_decref(object);
}

static tc_status show_source(const struct command *command, const char *name)
{
    const tc_entry *entry;
    char *source = NULL;
    tc_status status = entries_find_one(command->cache, name, &entry);
    if (status == TC_OK) {
        status = tc_entry_source(entry, &source);
    }
    if (status == TC_OK) {
        print_document(command, "source", source);
    }
    free(source);
    return status;
}

static tc_status show_code(const struct command *command, const char *name)
{
    struct entries variants;
    TRY(entries_list(command->cache, name, &variants));
    TRY(entries_check_variants(command->cache, name));
    const tc_entry_info *info = tc_entry_describe(variants.items[0]);
    if (info->refusal) {
        return fail(TC_ERROR_UNSUPPORTED, "no code can launch '%s': %s", name, info->refusal);
    }
    /* A prefix that is unique today may not stay so. */
    const char *code = launcher_code(&variants, name[0] == '@' ? format("@%s", info->id) : name);
    if (!code) {
        return fail(TC_ERROR_AMBIGUOUS,
                    "the variants of '%s' take other arguments; give the @ID of one%s", name,
                    entries_text(&variants));
    }
    print_document(command, "code", code);
    return TC_OK;
}

static tc_status add_revision(const tc_revision_info *revision, void *rows)
{
    json_t *row = add_row(rows);
    set_integer(row, "revision", revision->number);
    set_nonzero(row, "created", revision->created);
    set_text(row, "action", revision->action);
    set_integer(row, "base", revision->base);
    set_integer(row, "added_count", (int64_t)revision->added);
    set_integer(row, "removed_count", (int64_t)revision->removed);
    return TC_OK;
}

static tc_status show_history(struct command *command, const char *name)
{
    json_t *rows = json_array();
    tc_status status = tc_list_revisions(command->cache, name, add_revision, rows);
    if (status == TC_OK) {
        print_rows(command, revision_columns, rows);
    }
    json_decref(rows);
    return status;
}

static tc_status show(struct command *command)
{
    const char *name = command->operands[0];
    TRY(command_at_most_one(command, views));
    if (name[0] == '@' && command_has(command, &history_option)) {
        return fail_usage(command, "revisions belong to a name; give --history one, not an id");
    }
    TRY(command_open_cache(command));
    if (command_has(command, &source_option)) {
        return show_source(command, name);
    }
    if (command_has(command, &code_option)) {
        return show_code(command, name);
    }
    if (command_has(command, &history_option)) {
        return show_history(command, name);
    }
    return show_facts(command, name);
}

const struct verb show_verb = {
    .name = "show",
    .operands = "NAME|@ID",
    .min_operands = 1,
    .max_operands = 1,
    .options = views,
    .summary = "describe an entry, or print its source or C that launches it",
    .description =
        "Describes each entry of a name: its signature and what that only assumes, the\n"
        "symbols that follow the parameters as integers, and its measurements. An ID is\n"
        "an id or a producer's key, or a unique prefix of either.\n",
    .examples = "  tilecache show matmul\n"
                "  tilecache show @6aae26 --source\n"
                "  tilecache show matmul --code >launch_matmul.h\n"
                "  tilecache show matmul --history\n",
    .run = show,
};
