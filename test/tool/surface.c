/*
 * What scripts rely on is what test/compat/tool.txt records: the options of each verb, the keys and
 * types of its JSON, and the keys of a spec.
 */
#include <stdlib.h>
#include <string.h>

#include "readers/listing/support/fixture.h"
#include "support/bundles.h"
#include "tool/support/tool.h"

#define RECORD "test/compat/tool.txt"

/* Each line that the tool has shown is a key here. */
static json_t *found;

static void note(const char *line)
{
    json_object_set_new(found, line, json_true());
}

/* Prints each of `these` that `those` lack, and returns how many. */
static size_t print_missing(json_t *these, const json_t *those, const char *verdict)
{
    size_t count = 0;
    const char *line;
    json_t *value;
    json_object_foreach (these, line, value) {
        if (!json_object_get(those, line)) {
            print_error("%s: %s\n", verdict, line);
            count++;
        }
    }
    return count;
}

/* Holds what was found against the recorded lines that start with `kind`. */
static void assert_as_recorded(const char *kind)
{
    json_t *recorded = json_object();
    for (char *rest = read_file(RECORD, NULL); rest;) {
        const char *line = strsep(&rest, "\n");
        if (strncmp(line, kind, strlen(kind)) == 0) {
            json_object_set_new(recorded, line, json_true());
        }
    }
    size_t lost = print_missing(recorded, found, "released, so it must stay");
    size_t gained = print_missing(found, recorded, "new, so record it");
    json_decref(recorded);
    json_object_clear(found);
    if (lost + gained > 0) {
        fail_test("the tool differs from " RECORD " as listed above");
    }
}

/* The lines under a heading of some help, up to the next empty one. */
static char *section_of(const char *help, const char *heading)
{
    const char *start = strstr(help, heading);
    start = start ? start + strlen(heading) : "\n\n";
    return format("%.*s", (int)(strstr(start, "\n\n") - start), start);
}

/* In the help, one space sets an option off from its value, and at least one from its meaning. */
static void note_options(const char *verb, const char *help)
{
    char *rest = NULL;
    for (char *line = strtok_r(section_of(help, "\nOptions:\n"), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *name = line + strspn(line, " ");
        int length = (int)strcspn(name, " ");
        bool takes_value = name[length + 1] != ' ';
        note(format("option %s %.*s%s", verb, length, name, takes_value ? " VALUE" : ""));
    }
}

static void verbs_and_options_are_as_recorded(void **state)
{
    (void)state;
    const char *overview = tool_succeeds("--help");
    note_options("*", overview);
    char *rest = NULL;
    for (char *line = strtok_r(section_of(overview, "\nVerbs:\n"), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *verb = format("%.*s", (int)strcspn(line + 2, " "), line + 2);
        note_options(verb, tool_succeeds("%s --help", verb));
    }
    assert_as_recorded("option ");
}

/* The members of these are the user's or the measurer's. */
static bool has_free_keys(const char *key)
{
    return !strcmp(key, "config") || !strcmp(key, "details") || !strcmp(key, "symbol_values");
}

static const char *type_of(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return "object";
    case JSON_ARRAY:
        return "array";
    case JSON_STRING:
        return "string";
    case JSON_INTEGER:
        return "integer";
    case JSON_REAL:
        return "real";
    default:
        return "boolean";
    }
}

static void note_value(const char *path, json_t *value, bool is_opaque)
{
    if (!json_is_null(value)) {
        note(format("%s %s", path, type_of(value)));
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        note_value(format("%s[]", path), json_array_get(value, i), false);
    }
    const char *dot = path[strlen(path) - 1] == '.' ? "" : ".";
    const char *key;
    json_t *member;
    json_object_foreach (is_opaque ? NULL : value, key, member) {
        note_value(format("%s%s%s", path, dot, key), member, has_free_keys(key));
    }
}

/* A finding makes the exit status 1, and still gives a report. */
static const char *sample(const char *verb, const char *arguments)
{
    struct outcome outcome = tool_outcome("%s %s --json", verb, arguments);
    json_t *report = json_loads(outcome.out, 0, NULL);
    if (!report) {
        fail_test("%s %s printed no JSON:\n%s", verb, arguments, outcome.err);
    }
    note_value(format("json %s .", verb), report, false);
    json_decref(report);
    return outcome.out;
}

static const char *write_spec(const char *members)
{
    const char *directory = scratch_directory();
    write_text(format("%s/k.c", directory), "int call(void) { return RESULT; }\n");
    const char *path = format("%s/spec.json", directory);
    write_text(path, format("{\"name\": \"tuned\", \"source\": \"k.c\", \"signature\": \"n: i32\","
                            " \"space\": {\"RESULT\": [0, 1]}, \"shapes\": {\"n\": 1}, %s}",
                            members));
    return path;
}

static void sample_measuring(void)
{
    const char *spec =
        write_spec("\"reference\": {\"source\": \"k.c\", \"config\": {\"RESULT\": 0}},"
                   " \"repetitions\": 3");
    const char *plot = scratch_path("plot.svg");
    sample("tune", spec);
    sample("bench", format("tuned n=2 --spec %s --save --plot %s", spec, plot));
    sample("tune", format("%s --target sm_90 --cache %s", spec, scratch_path("cache")));
    tool_add(idle_kernel(), "gpu", "n: i32 where n < 2", "--target sm_90");
    sample("bench", "gpu n=1,2 --repetitions 3 --save");
    sample("run", "gpu n=1");
    sample("show", "gpu");
}

static void sample_reading(void)
{
    const char *source = scratch_text("k.c", "/* k */\n");
    sample("add", format("%s --name k --config '{}' --source %s --signature"
                         " 'x: f32[m, n] strides [s, 1] where m < 4'",
                         idle_kernel(), source));
    sample("ls", "");
    sample("show", "k");
    sample("show --source", "k");
    sample("show --code", "k");
    sample("show --history", "k");
    sample("run", format("k m=2 n=4 --out x=%s", scratch_path("x.npy")));
    sample("check", "k m=1..8 n=4 --target host");

    const char *producers = copy_fixture("extras");
    const char *listing = sample("ls", format("--cache %s", producers));
    sample("show", format("--cache %s @%s", producers, json_at(listing, "0.id")));
}

static void sample_upkeep(void)
{
    const char *bundle = scratch_path("k.tcb");
    sample("pack", format("%s k --sign " KEY_FIXTURES "/release.key", bundle));
    const char *id = json_at(sample("import", format("%s --name copy", bundle)), "0.id");
    sample("rm", format("@%s --name copy", id));
    sample("rollback", "copy");
    sample("gc", "--older 0s --evict --dry-run");
    truncate_file(stored_binary(current_cache(), "k"), 100);
    sample("doctor", "");
    sample("verify", "--repair");

    const char *old_driver = scratch_directory();
    copy_file(idle_kernel(), format("%s/libcuda.so.1", old_driver));
    setenv("LD_LIBRARY_PATH", old_driver, 1);
    sample("doctor", "");
}

static void json_is_as_recorded(void **state)
{
    (void)state;
    sample_measuring();
    sample_reading();
    sample_upkeep();
    assert_as_recorded("json ");
}

/* The refusal of an unknown key lists the known ones. */
static void note_spec_keys(const char *parent, const char *members)
{
    static const char lead[] = "the keys are ";
    const char *error = tool_fails("tune %s", write_spec(members));
    assert_contains(error, lead);
    char *rest = NULL;
    for (char *key = strtok_r(format("%s", strstr(error, lead) + strlen(lead)), ", \n", &rest); key;
         key = strtok_r(NULL, ", \n", &rest)) {
        note(format("spec %s%s", parent, key));
    }
}

static void spec_keys_are_as_recorded(void **state)
{
    (void)state;
    note_spec_keys("", "\"?\": 0");
    note_spec_keys("reference.", "\"reference\": {\"?\": 0}");
    note_spec_keys("tolerance.", "\"tolerance\": {\"?\": 0}");
    assert_as_recorded("spec ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(verbs_and_options_are_as_recorded),
        tool_test(json_is_as_recorded),
        tool_test(spec_keys_are_as_recorded),
    };
    found = json_object();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(found);
    return failures;
}
