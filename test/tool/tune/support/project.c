#include "tool/tune/support/project.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *project;

int use_new_project(void **state)
{
    static const char *first_cache;
    if (!first_cache) {
        first_cache = scratch_path("cache");
        publish(first_cache, "scale_ref", scale_kernel(2), SCALE_SIGNATURE);
    }
    int result = use_new_cache(state);
    copy_tree(first_cache, current_cache());
    project = scratch_directory();
    copy_file("test/tool/tune/kernels/scale.c", project_path("scale.c"));
    unsetenv("RUNS");
    return result;
}

const char *project_path(const char *name)
{
    return format("%s/%s", project, name);
}

void move_project(const char *name)
{
    const char *moved = scratch_path(name);
    assert_int_equal(rename(project, moved), 0);
    project = moved;
}

void write_script(const char *name, const char *body)
{
    write_text(project_path(name), format("#!/bin/sh\n%s\n", body));
    assert_int_equal(chmod(project_path(name), 0755), 0);
}

static char *replace_all(const char *text, char old_character, char new_character)
{
    char *copy = format("%s", text);
    for (char *at = strchr(copy, old_character); at; at = strchr(at, old_character)) {
        *at = new_character;
    }
    return copy;
}

static json_t *parse_members(const char *members)
{
    json_error_t error;
    json_t *object = json_loads(format("{%s}", replace_all(members, '\'', '"')), 0, &error);
    if (!object) {
        fail_test("%s in: %s", error.text, members);
    }
    return object;
}

void write_spec(const char *members)
{
    json_t *spec = parse_members("'name': 'scale', 'signature': '" SCALE_SIGNATURE "',"
                                 "'source': 'scale.c', 'reference': 'scale_ref',"
                                 "'shapes': [{'n': 64}], 'repetitions': 5");
    json_t *changes = parse_members(members);
    const char *key;
    json_t *value;
    json_object_foreach (changes, key, value) {
        if (json_is_null(value)) {
            json_object_del(spec, key);
        } else {
            json_object_set(spec, key, value);
        }
    }
    assert_int_equal(json_dump_file(spec, project_path("spec.json"), JSON_INDENT(1)), 0);
    json_decref(changes);
    json_decref(spec);
}

/* The path goes through the environment, so it may hold anything. */
static const char *arguments_for(const char *options)
{
    setenv("SPEC", project_path("spec.json"), 1);
    return format("tune \"$SPEC\" --json %s", options);
}

const char *tune(const char *options)
{
    return tool_succeeds("%s", arguments_for(options));
}

struct outcome tune_failing(const char *options)
{
    return tool_reports_failure("%s", arguments_for(options));
}

static void execute(void *command)
{
    execlp("sh", "sh", "-c", command, NULL);
    fail_test("cannot run sh");
}

pid_t start_tuning(const char *options)
{
    const char *tool = build_path("tilecache");
    return start_child(execute, format("exec '%s' %s >/dev/null", tool, arguments_for(options)));
}

static size_t count_items(const char *list)
{
    json_t *items = json_loads(list, 0, NULL);
    size_t count = json_array_size(items);
    json_decref(items);
    return count;
}

static const char *labelled_fact(const char *rows, const char *label, const char *key)
{
    for (size_t i = 0; i < count_items(rows); i++) {
        if (strcmp(json_at(rows, format("%zu.label", i)), label) == 0) {
            return json_at(rows, format("%zu.%s", i, key));
        }
    }
    fail_test("nothing is labelled %s in: %s", label, rows);
}

const char *candidate_fact(const char *report, const char *label, const char *key)
{
    return labelled_fact(json_at(report, "candidates"), label, key);
}

const char *result_fact(const char *report, int shape, const char *label, const char *key)
{
    return labelled_fact(json_at(report, format("shapes.%d.results", shape)), label, key);
}

const char *winner_at(const char *report, int shape)
{
    return json_at(report, format("shapes.%d.winner", shape));
}

const char *rebuilt(const char *report)
{
    const char *rows = json_at(report, "candidates");
    const char *labels = "";
    for (size_t i = 0; i < count_items(rows); i++) {
        if (strcmp(json_at(rows, format("%zu.reused", i)), "false") == 0) {
            labels = format("%s%s;", labels, json_at(rows, format("%zu.label", i)));
        }
    }
    return labels;
}

static const char *config_of(const tc_entry *entry)
{
    const char *config = tc_entry_describe(entry)->config;
    return config ? replace_all(config, '"', '\'') : "none";
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *filed_configs(void)
{
    tc_cache *cache = open_cache(current_cache());
    const tc_entry **entries = list_entries(cache, "scale");
    size_t count = count_entries(cache, "scale");
    const char **configs = scratch_memory(count * sizeof *configs);
    for (size_t i = 0; i < count; i++) {
        bool is_default = tc_entry_describe(entries[i])->is_default;
        configs[i] = format("%s%s", config_of(entries[i]), is_default ? "*" : "");
    }
    tc_close_cache(cache);
    qsort(configs, count, sizeof *configs, compare_texts);
    const char *all = "";
    for (size_t i = 0; i < count; i++) {
        all = format("%s%s%s", all, i > 0 ? " " : "", configs[i]);
    }
    return all;
}

const char *chosen_config(int n)
{
    int64_t shape[] = {n};
    tc_tensor x = {.device = {TC_DEVICE_HOST, 0}, .ndim = 1, .dtype = TC_F32, .shape = shape};
    tc_arg args[] = {tc_arg_tensor(&x), tc_arg_none()};
    tc_cache *cache = open_cache(current_cache());
    const tc_entry *entry;
    tc_status status = tc_lookup(cache, "scale", args, COUNT_OF(args), &entry);
    const char *config = status == TC_OK ? config_of(entry) : tc_status_name(status);
    tc_close_cache(cache);
    return config;
}

void watch_runs(void)
{
    const char *path = scratch_text("runs", "");
    setenv("RUNS", path, 1);
}

size_t count_runs(const char *run)
{
    const char *line_end = format("%s;\n", run);
    const char *runs = read_file(getenv("RUNS"), NULL);
    size_t count = 0;
    for (const char *at = strstr(runs, line_end); at; at = strstr(at + 1, line_end)) {
        count++;
    }
    return count;
}
