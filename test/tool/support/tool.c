#include "tool/support/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS_SIZE = 16384 };

int use_new_cache(void **state)
{
    (void)state;
    assert_int_equal(setenv("LD_LIBRARY_PATH", build_path("test/support/fake_driver"), 1), 0);
    return setenv("TILECACHE_DIR", scratch_path("cache"), 1);
}

const char *current_cache(void)
{
    return format("%s", getenv("TILECACHE_DIR"));
}

__attribute__((format(printf, 1, 0))) static const char *command_line(const char *pattern,
                                                                      va_list values)
{
    char arguments[MAX_ARGUMENTS_SIZE];
    assert_in_range(vsnprintf(arguments, sizeof arguments, pattern, values), 0,
                    sizeof arguments - 1);
    return format("exec '%s' %s", build_path("tilecache"), arguments);
}

static struct outcome run_expecting(int status, const char *command)
{
    struct outcome outcome = run_shell(command);
    if (outcome.status != status) {
        fail_test("%s\nexited with %d, expected %d:\n%s%s", command, outcome.status, status,
                  outcome.out, outcome.err);
    }
    /* A sanitizer exits with 1 too. */
    assert_lacks(outcome.err, "Sanitizer");
    assert_lacks(outcome.err, "runtime error");
    return outcome;
}

const char *tool_succeeds(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const char *command = command_line(pattern, values);
    va_end(values);
    return run_expecting(0, command).out;
}

const char *tool_fails(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const char *command = command_line(pattern, values);
    va_end(values);
    return run_expecting(1, command).err;
}

const char *tool_is_misused(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const char *command = command_line(pattern, values);
    va_end(values);
    struct outcome outcome = run_expecting(2, command);
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, "--help");
    return outcome.err;
}

struct outcome tool_reports_failure(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const char *command = command_line(pattern, values);
    va_end(values);
    return run_expecting(1, command);
}

struct outcome tool_outcome(const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    const char *command = command_line(pattern, values);
    va_end(values);
    return run_shell(command);
}

const char *scratch_text(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    write_text(path, text);
    return path;
}

const char *json_at(const char *json, const char *path)
{
    json_t *root = json_loads(json, 0, NULL);
    const json_t *value = root;
    char *rest = NULL;
    for (char *step = strtok_r(format("%s", path), ".", &rest); step;
         step = strtok_r(NULL, ".", &rest)) {
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
    }
    if (!value) {
        fail_test("nothing is at '%s' in:\n%s", path, json);
    }
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = format("%s", json_is_string(value) ? json_string_value(value) : dumped);
    free(dumped);
    json_decref(root);
    return text;
}

const char *tool_add(const char *library, const char *name, const char *signature,
                     const char *options)
{
    return json_at(tool_succeeds("add '%s' --name '%s' --signature '%s' %s --json", library, name,
                                 signature, options),
                   "0.id");
}

const char *idle_kernel(void)
{
    static const char *library;
    if (!library) {
        library = compile_kernel("int call(void) { return 0; }");
    }
    return library;
}
