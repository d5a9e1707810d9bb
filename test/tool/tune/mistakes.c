/* A wrong spec or command line is explained before anything is built or written. */
#include <string.h>

#include "tool/tune/support/project.h"

#define COMMAND "'source': null, 'command': ['true'], "
#define ENTRIES "'source': null, 'signature': null, "

struct mistake {
    const char *members;
    const char *on_line; /* first occurs on the line to blame */
    const char *cause;
};

static int line_with(const char *text, const char *fragment)
{
    const char *found = strstr(text, fragment);
    assert_non_null(found);
    int line = 1;
    for (; text < found; text++) {
        line += *text == '\n';
    }
    return line;
}

static void assert_refused(int line, const char *cause)
{
    const char *cache = snapshot_tree(current_cache());
    const char *project = snapshot_tree(project_path(""));
    struct outcome outcome = tune_failing("");
    assert_contains(outcome.err, format("spec.json:%d: ", line), cause);
    assert_string_equal(outcome.out, "");
    assert_string_equal(snapshot_tree(current_cache()), cache);
    assert_string_equal(snapshot_tree(project_path("")), project);
}

static void assert_all_refused(const struct mistake *mistakes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_spec(mistakes[i].members);
        const char *spec = read_file(project_path("spec.json"), NULL);
        assert_refused(line_with(spec, mistakes[i].on_line), mistakes[i].cause);
    }
}

static void text_that_is_no_spec(void **state)
{
    (void)state;
    const char *path = project_path("spec.json");
    assert_contains(tune_failing("").err, "spec.json", "No such file");
    write_text(path, "");
    assert_refused(1, "not valid JSON");
    write_text(path, "[]");
    assert_refused(1, "expected an object");
    write_text(path, "{\n\"name\": \"a\",\n}");
    assert_refused(3, "not valid JSON");
    write_text(path, "{\n\"name\": \"a\",\n\"name\": \"b\"}");
    assert_refused(3, "duplicate");
    write_text(path, "\xef\xbb\xbf{\r\n\"description\": \"a \\\": [\\\\\",\r\n\"name\": 7}");
    assert_refused(3, "expected text");
}

static void mistakes_in_the_settings(void **state)
{
    (void)state;
    static const struct mistake mistakes[] = {
        {"'spaces': {}", "spaces", "no such key; the keys are name, "},
        {"'name': null", "{", "\"name\": the spec needs one"},
        {"'name': '@k'", "@k", "does not start with '@'"},
        {"'name': 'a\\nb'", "name", "one line"},
        {"'target': 'hopper'", "hopper", "such as sm_90a"},
        {"'target': 'sm_80,sm_90'", "sm_80", "such as sm_90a"},
        {"'search': 'best'", "best", "race, exhaustive or first"},
        {"'warmup': -1", "warmup", "a whole number from 0"},
        {"'repetitions': 0", "repetitions", "a whole number from 1"},
        {"'repetitions': true", "repetitions", "a whole number from 1"},
        {"'timeout': 0", "timeout", "a positive number"},
        {"'build_timeout': 'long'", "long", "expected a number"},
        {"'l2': 'hot'", "hot", "cold or warm"},
        {"'seed': 1.5", "seed", "a whole number"},
        {"'tolerance': 0.1", "tolerance", "expected an object"},
        {"'tolerance': {'atol': 0, 'rtol': 2}", "rtol", "from 0 to"},
        {"'tolerance': {'share': 0}", "share", "rtol, atol, mismatches"},
    };
    assert_all_refused(mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_the_space(void **state)
{
    (void)state;
    static const struct mistake mistakes[] = {
        {"'space': 4", "space", "expected an object"},
        {"'space': []", "space", "no config is left"},
        {"'space': {'A': []}", "\"A\"", "the list is empty"},
        {"'space': {'A': [1, null]}", "null", "expected numbers"},
        {"'space': {'A': true, 'B-C': true}", "B-C", "only letters, digits"},
        {"'space': {'target': [1]}", "target", "a meaning of its own"},
        {"'space': {'A': ['1', '2\\n#include <x>']}", "#include", "one line"},
        {"'space': [{'A': 1}, {'A': '/* x'}]", "/*", "no comment"},
        {"'space': {'A': 1}, 'constraints': 'A > 0'", "A > 0", "expected a list"},
        {"'space': {'A': 1}, 'constraints': ['A > 0', 'B > 0']", "B > 0", "a key of the space"},
        {"'space': {'A': 'x'}, 'constraints': ['A > 0']", "A > 0", "values are integers"},
        {"'space': {'A': 1}, 'constraints': ['A > 0, A < 2']", "A > 0", "on its own"},
        {"'space': {'A': 1}, 'constraints': ['A > 1']", "constraints", "no config is left"},
        {"'space': {'A': [1, 2]}, 'default': {'A': 3}", "default", "picks 0"},
        {"'space': {'A': [1, 2], 'B': 1}, 'default': {'B': 1}", "default", "picks 2"},
    };
    assert_all_refused(mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_how_to_build(void **state)
{
    (void)state;
    static const struct mistake mistakes[] = {
        {"'source': null", "{", "give one of"},
        {"'command': ['true']", "{", "give one of"},
        {"'source': 'scale.f90'", "f90", "expected a .c"},
        {"'source': 'absent.c'", "absent", "No such file"},
        {"'signature': null", "{", "a source needs one"},
        {"'signature': 'x: f33[n]'", "f33", "f33"},
        {"'signature': 'x: f32[{N}]'", "{N}", "no value for {N}"},
        {"'signature': 'x: f{B}[n]', 'space': {'B': [32, 33]}", "{B}", "(with B=33)"},
        {"'launch': 'int call(float *z)'", "launch", "z"},
        {"'launch': 'k<<<'", "launch", "expected"},
        {"'flags': '-O3'", "-O3", "expected a list"},
        {"'flags': ['-O3', 17]", "17", "expected text"},
        {"'include': ['.', 'absent']", "absent", "No such file"},
        {"'include': ['./scale.c']", "./scale.c", "not a directory"},
        {"'depends': ['./']", "./", "not a file"},
        {"'compiler': 'absent-cc'", "absent-cc", "no program absent-cc"},
        {"'refine': 'out y'", "refine", "no use with \"source\""},
        {"'source': 'k.cu', 'flags': ['-O3', '-DA=$(id)']", "$(id)", "to a shell"},
        {"'source': 'k.cu', 'flags': ['-D{A}'], 'space': {'A': '`id`'}", "-D{A}", "to a shell"},
        {COMMAND "'flags': []", "flags", "no use with \"command\""},
        {COMMAND "'version': ['absent']", "version", "no program absent"},
        {COMMAND "'command': ['./scale.c']", "command", "no program ./scale.c"},
        {COMMAND "'command': ['cc', '{output}'], 'signature': null", "{", "{output} needs one"},
        {ENTRIES "'entries': ['absent']", "entries", "absent"},
        {ENTRIES "'entries': ['scale_ref'], 'space': {}", "space", "no use with \"entries\""},
        {ENTRIES "'entries': ['scale_ref'], 'default': {'A': 1}", "default", "picks 0"},
    };
    assert_all_refused(mistakes, COUNT_OF(mistakes));
}

static void mistakes_in_what_to_measure(void **state)
{
    (void)state;
    static const struct mistake mistakes[] = {
        {"'shapes': null", "{", "give some"},
        {"'shapes': [4096]", "4096", "expected objects"},
        {"'shapes': [{'n': []}]", "\"n\"", "the list is empty"},
        {"'shapes': [{'n': [1, null]}]", "null", "expected a number"},
        {"'shapes': {'m': 4}", "shapes", "no parameter or symbol m"},
        {"'shapes': {'n': 'many'}", "shapes", "many"},
        {"'shapes': {}", "shapes", "give their values: n"},
        {"'shapes': {'x': 'absent.npy'}", "shapes", "No such file"},
        {"'shapes': {'n': 4, 'expected': {'x': 'x.npy'}}", "shapes", "is no output"},
        {"'shapes': {'n': 4}, 'signature': 'out y: f32[n] where n > 8'", "shapes", "no config"},
        {"'shapes': {'n': 4}, 'reference': null", "shapes", "nothing says what is correct"},
        {"'inputs': []", "inputs", "expected an object"},
        {"'reference': 'absent'", "absent", "add that kernel to the cache first"},
        {"'reference': {'source': 'absent.c'}", "absent", "No such file"},
        {"'reference': {'source': 'scale.c', 'space': {}}", "space", "no such key"},
        {"'reference': {'source': 'scale.c', 'config': {'A': []}}", "\"A\"", "expected numbers"},
        {"'checker': []", "checker", "the list is empty"},
        {"'checker': ['true', '{folder}']", "checker", "no value for {folder}"},
        {"'checker': ['absent']", "checker", "no program absent"},
    };
    assert_all_refused(mistakes, COUNT_OF(mistakes));
}

static void mistakes_on_the_command_line(void **state)
{
    (void)state;
    static const char *const options[] = {
        "--shard 0/2",     "--shard 3/2",     "--shard 2",   "--only both",
        "--target hopper", "--jobs many",     "--jobs 0",    "--work a:b",
        "--search x",      "--repetitions 0", "--timeout 0", "--l2 hot",
    };
    write_spec("");
    const char *cache = snapshot_tree(current_cache());
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *name = format("%.*s", (int)strcspn(options[i], " "), options[i]);
        assert_contains(tool_is_misused("tune '%s' %s", project_path("spec.json"), options[i]),
                        name);
    }
    assert_contains(tune_failing("--include /absent").err, "/absent");
    assert_contains(tune_failing("--plot /absent/plot.svg").err, "/absent");
    assert_contains(tune_failing(format("--cache '%s'", project_path(""))).err, "other files");
    assert_string_equal(snapshot_tree(current_cache()), cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(text_that_is_no_spec),        tune_test(mistakes_in_the_settings),
        tune_test(mistakes_in_the_space),       tune_test(mistakes_in_how_to_build),
        tune_test(mistakes_in_what_to_measure), tune_test(mistakes_on_the_command_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
