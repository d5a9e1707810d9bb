#include "gpu/tuning/kit.h"

#include <stdlib.h>
#include <string.h>

bool has_hopper(void)
{
    static const char *capabilities;
    if (!capabilities) {
        capabilities = run_shell("nvidia-smi --query-gpu=compute_cap --format=csv,noheader").out;
    }
    return strncmp(capabilities, "9.0\n", strlen("9.0\n")) == 0;
}

void use_empty_cache(void)
{
    assert_int_equal(setenv("TILECACHE_DIR", scratch_path("cache"), 1), 0);
}

void start_tuning_test(void)
{
    if (!has_hopper()) {
        skip_because("the kernels are for sm_90a, and nvidia-smi lists no such GPU");
    }
    use_empty_cache();
}

const char *work_directory(void)
{
    static const char *copy;
    if (!copy) {
        copy = scratch_path("work");
        copy_tree(build_path("work"), copy);
    }
    return copy;
}

static const json_t *report_of(const char *arguments)
{
    static json_t *reports;
    reports = reports ? reports : json_array();
    const char *text =
        tool_succeeds("%s --work '%s' --target sm_90a --json", arguments, work_directory());
    json_t *report = json_loads(text, 0, NULL);
    assert_int_equal(json_array_append_new(reports, report), 0);
    return report;
}

const json_t *tune(const char *spec, const char *options)
{
    return report_of(format("tune '%s' --only measure %s", build_path(spec), options));
}

const json_t *bench(const char *name, const char *spec, const char *options)
{
    return report_of(format("bench '%s' --spec '%s' %s", name, build_path(spec), options));
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text) {
        fail_test("no text is at '%s' in %s", key, json_dumps(object, 0));
    }
    return text;
}

double number_of(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    if (!json_is_number(number)) {
        fail_test("no number is at '%s' in %s", key, json_dumps(object, 0));
    }
    return json_number_value(number);
}

const json_t *row_with(const json_t *rows, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *own = json_string_value(json_object_get(json_array_get(rows, i), key));
        if (own && strcmp(own, text) == 0) {
            return json_array_get(rows, i);
        }
    }
    fail_test("no %s is '%s' in %s", key, text, json_dumps(rows, 0));
}

const json_t *result_at(const json_t *report, size_t shape, const char *label)
{
    const json_t *facts = json_array_get(json_object_get(report, "shapes"), shape);
    return row_with(json_object_get(facts, "results"), "label", label);
}

size_t shape_count(const json_t *report)
{
    size_t count = json_array_size(json_object_get(report, "shapes"));
    assert_true(count > 0);
    return count;
}
