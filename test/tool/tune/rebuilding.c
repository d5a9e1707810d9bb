/* What makes a candidate be built or measured again, and what does not. */
#include <stdlib.h>
#include <sys/time.h>

#include "tool/tune/support/project.h"

#define ONLY "no options;"

static const char *build(const char *options)
{
    return rebuilt(tune(format("--only build %s", options)));
}

static bool measures(const char *options)
{
    watch_runs();
    tune(options);
    return count_runs("") > 0;
}

static void a_finished_run_repeats_without_building_running_or_filing(void **state)
{
    (void)state;
    write_script("compile", "echo \"$*\" >>\"${0%/*}/compiled\"; exec ${CC:-cc} \"$@\"");
    write_spec("'compiler': './compile', 'space': {'TO': [0, 99], 'FAULT': ['NONE', 'CRASH']}");
    const char *first = tune("");
    write_text(project_path("compiled"), "");
    watch_runs();
    const char *second = tune("");
    assert_string_equal(read_file(project_path("compiled"), NULL), "--version\n");
    assert_int_equal(count_runs(""), 0);
    assert_string_equal(json_at(second, "revision"), "null");
    assert_string_equal(json_at(second, "shapes"), json_at(first, "shapes"));
}

static void a_source_and_its_headers_count_by_content(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#include \"scale.c\"\n"
                                    "#if ID == 2\n"
                                    "#include <a header #1.h>\n"
                                    "#endif\n");
    write_text(project_path("headers/a header #1.h"), "");
    write_spec("'source': 'k.c', 'include': ['headers'], 'space': {'ID': [1, 2]}");
    assert_string_equal(build(""), "ID=1;ID=2;");

    assert_int_equal(utimes(project_path("k.c"), NULL), 0);
    write_text(project_path("headers/unused.h"), "");
    move_project("elsewhere");
    assert_string_equal(build(""), "");

    write_text(project_path("headers/a header #1.h"), "/* changed */");
    assert_string_equal(build(""), "ID=2;");
    replace_in_file(project_path("scale.c"), "2.02F", "2.03F");
    assert_string_equal(build(""), "ID=1;ID=2;");
    replace_in_file(project_path("k.c"), "ID == 2", "ID == 3");
    assert_string_equal(build(""), "ID=1;ID=2;");
}

static void a_missing_header_is_looked_for_again(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#include <late.h>\n#include \"scale.c\"\n");
    write_spec("'source': 'k.c'");
    assert_contains(candidate_fact(tune_failing("").out, "no options", "reason"), "late.h");
    write_text(project_path("a/late.h"), "");
    write_text(project_path("b/late.h"), "/* another */");
    assert_string_equal(build(format("--include '%s'", project_path("a"))), ONLY);
    assert_string_equal(build(format("--include '%s'", project_path("a"))), "");
    assert_string_equal(build(format("--include '%s'", project_path("b"))), ONLY);
}

static void a_header_that_is_saved_during_the_build_counts_as_changed(void **state)
{
    (void)state;
    write_text(project_path("k.c"), "#include \"scale.c\"\n");
    write_script("compile", "${CC:-cc} \"$@\" || exit\n"
                            "cd \"${0%/*}\"; [ \"$1\" = --version ] || [ -e saved ] ||\n"
                            "{ sleep 0.02; echo >>scale.c; touch saved; }");
    write_spec("'source': 'k.c', 'compiler': './compile'");
    assert_string_equal(build(""), ONLY);
    assert_string_equal(build(""), ONLY);
    assert_string_equal(build(""), "");
}

static void flags_and_the_compiler_count(void **state)
{
    (void)state;
    write_script("compile", "[ \"$1\" = --version ] && exec cat release; exec ${CC:-cc} \"$@\"");
    write_text(project_path("release"), "1.0");
    write_spec("'compiler': './compile'");
    assert_string_equal(build(""), ONLY);
    write_spec("'compiler': './compile', 'shapes': {'n': 8}, 'seed': 4, 'description': 'new'");
    assert_string_equal(build(""), "");
    write_text(project_path("release"), "1.1");
    assert_string_equal(build(""), ONLY);
    write_spec("'compiler': './compile', 'flags': ['-O1']");
    assert_string_equal(build(""), ONLY);
}

static void options_in_cc_count(void **state)
{
    (void)state;
    write_spec("");
    assert_string_equal(build(""), ONLY);
    const char *compiler = format("%s", getenv("CC") ? getenv("CC") : "cc");
    setenv("CC", format("%s -DID=7", compiler), 1);
    const char *labels = build("");
    setenv("CC", compiler, 1);
    assert_string_equal(labels, ONLY);
}

static void a_wider_space_builds_only_what_is_new(void **state)
{
    (void)state;
    write_spec("'space': {'ID': [1, 2]}");
    build("");
    write_spec("'space': {'ID': [3, 2, 1]}");
    assert_string_equal(build(""), "ID=3;");
}

static void a_command_depends_on_its_files_and_its_version(void **state)
{
    (void)state;
    static const char *const files[] = {"build", "argument", "extra", "release"};
    copy_file(scale_kernel(2), project_path("ready.so"));
    write_script("build", "cp ready.so \"$1\" # now");
    for (size_t i = 1; i < COUNT_OF(files); i++) {
        write_text(project_path(files[i]), "now");
    }
    write_spec("'source': null, 'command': ['sh', 'build', '{output}', 'argument'],"
               "'depends': ['extra'], 'version': ['cat', 'release']");
    assert_string_equal(build(""), ONLY);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_string_equal(build(""), "");
        replace_in_file(project_path(files[i]), "now", "later");
        assert_string_equal(build(""), ONLY);
    }
}

static void timings_are_reused_while_their_conditions_hold(void **state)
{
    (void)state;
    write_spec("");
    assert_true(measures(""));
    assert_false(measures(" --jobs 1"));
    assert_true(measures("--remeasure"));
    assert_true(measures("--seed 1"));
    assert_true(measures("--repetitions 4"));
    write_spec("'tolerance': {'atol': 0}");
    assert_true(measures(""));
    tool_add(compile_kernel(read_file(project_path("scale.c"), NULL)), "scale_ref", SCALE_SIGNATURE,
             "--replace");
    assert_string_equal(json_at(tune(""), "measured_count"), "1");
}

static void a_damaged_work_directory_is_made_good(void **state)
{
    (void)state;
    write_spec("");
    tune("");
    truncate_file(find_file(format("%s/.tuning/builds/*.json", current_cache())), 20);
    truncate_file(find_file(format("%s/.tuning/scores/*.json", current_cache())), 20);
    const char *report = tune("");
    assert_string_equal(rebuilt(report), ONLY);
    assert_string_equal(json_at(report, "measured_count"), "1");
    remove_tree(format("%s/.tuning/kernels", current_cache()));
    assert_string_equal(rebuilt(tune("")), ONLY);
    tool_succeeds("verify");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(a_finished_run_repeats_without_building_running_or_filing),
        tune_test(a_source_and_its_headers_count_by_content),
        tune_test(a_missing_header_is_looked_for_again),
        tune_test(a_header_that_is_saved_during_the_build_counts_as_changed),
        tune_test(flags_and_the_compiler_count),
        tune_test(options_in_cc_count),
        tune_test(a_wider_space_builds_only_what_is_new),
        tune_test(a_command_depends_on_its_files_and_its_version),
        tune_test(timings_are_reused_while_their_conditions_hold),
        tune_test(a_damaged_work_directory_is_made_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
