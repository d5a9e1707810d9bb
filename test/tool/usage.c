/* The command line itself: help, wrong usage, and where output goes. */
#include "tool/support/tool.h"

static const char *const verbs[] = {"ls",     "show", "add",   "import", "pack", "rm",   "rollback",
                                    "verify", "gc",   "check", "doctor", "run",  "tune", "bench"};

static void every_verb_has_help_with_examples(void **state)
{
    (void)state;
    const char *overview = tool_succeeds("--help");
    const char *manual = read_file("docs/tool.md", NULL);
    assert_contains(overview, "Usage:", "Examples:", "--cache PATH", "--json");
    assert_string_equal(tool_succeeds("-h"), overview);
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        assert_contains(overview, format("\n  %s ", verbs[i]));
        assert_contains(manual, format("\n## %s\n", verbs[i]));
        assert_contains(tool_succeeds("%s --help", verbs[i]),
                        format("Usage: tilecache %s", verbs[i]), "Examples:\n  tilecache ");
    }
    assert_false(file_exists(current_cache()));
}

static void version_is_the_librarys(void **state)
{
    (void)state;
    assert_string_equal(tool_succeeds("--version"), format("tilecache %s\n", tc_library_version()));
}

static void wrong_usage_exits_with_2_and_says_why(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no verb"},
        {"list", "unknown verb 'list'; use one of ls, show"},
        {"ls --js", "unknown option '--js'"},
        {"--name x add", "go after the verb"},
        {"ls --cache", "--cache needs a value"},
        {"ls --cache --json", "--cache needs a value"},
        {"ls --json=yes", "--json takes no value"},
        {"--cache a ls --cache b", "--cache is given twice"},
        {"ls a b", "unexpected 'b'"},
        {"verify a", "unexpected 'a'"},
        {"show", "show needs NAME|@ID"},
        {"show a --code --source", "--source and --code exclude each other"},
        {"show @ab --history", "revisions belong to a name"},
        {"add k.so --name k", "add needs --signature TEXT"},
        {"add k.so --name k --signature '' --append --replace", "exclude each other"},
        {"import d --all --select 12", "exclude each other"},
        {"rm k --name k", "--name goes with @ID"},
        {"rollback k --to -1", "--to is '-1'"},
        {"rollback k --to 99999999999999999999", "whole number"},
        {"run k x.npy", "NAME=VALUE"},
        {"run k n=", "NAME=VALUE"},
        {"run k --out y.npy", "NAME=VALUE"},
        {"run k n=1 n=2", "n is given twice"},
        {"run k --seed 1.5", "--seed is '1.5'"},
        {"run k --device cuda", "--device is 'cuda'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(tool_is_misused("%s", cases[i][0]), cases[i][1]);
    }
    assert_false(file_exists(current_cache()));
}

static void cache_option_wins_wherever_it_stands(void **state)
{
    (void)state;
    const char *other = scratch_path("other");
    tool_add(idle_kernel(), "here", "n: i32", "");
    tool_add(idle_kernel(), "there", "n: i32", format("--cache '%s'", other));
    assert_string_equal(json_at(tool_succeeds("--json ls"), "0.name"), "here");
    assert_string_equal(json_at(tool_succeeds("--cache '%s' --json ls", other), "0.name"), "there");
    assert_string_equal(json_at(tool_succeeds("ls --json --cache='%s'", other), "0.name"), "there");
}

static void two_dashes_end_the_options(void **state)
{
    (void)state;
    tool_succeeds("add '%s' --name=--json --signature 'n: i32'", idle_kernel());
    assert_contains(tool_succeeds("ls -- --json"), "NAME", "\n--json ");
}

static void failing_to_print_is_a_failure(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    static const char *const commands[] = {"--help", "ls", "ls --json", "show k --code", "verify"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(tool_fails("%s >/dev/full", commands[i]), "standard output");
        assert_contains(tool_fails("%s >&-", commands[i]), "standard output");
    }
    assert_contains(tool_fails("check k n=1 --signature 'x: f32[n]' --target host >/dev/full"),
                    "standard output", "lacks a kernel");
}

static void control_characters_in_arguments_are_not_echoed(void **state)
{
    (void)state;
    tool_add(idle_kernel(), "k", "n: i32", "");
    assert_lacks(tool_is_misused("'\033[2J'"), "\033");
    assert_lacks(tool_is_misused("ls '--\033[2J'"), "\033");
    assert_lacks(tool_fails("show '\033[2J'"), "\033");
    assert_lacks(tool_fails("run k 'n=\033[2J'"), "\033");
}

static void ls_of_a_directory_says_how_to_list_it(void **state)
{
    (void)state;
    assert_contains(tool_fails("ls test/fixtures"), "--cache DIR ls");
    tool_add(idle_kernel(), "test", "n: i32", "");
    assert_contains(tool_fails("ls lib"), "--cache DIR ls");
    assert_lacks(tool_fails("ls absent"), "--cache DIR ls");
    assert_contains(tool_succeeds("ls test"), "n: i32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(every_verb_has_help_with_examples),
        tool_test(version_is_the_librarys),
        tool_test(wrong_usage_exits_with_2_and_says_why),
        tool_test(cache_option_wins_wherever_it_stands),
        tool_test(two_dashes_end_the_options),
        tool_test(failing_to_print_is_a_failure),
        tool_test(control_characters_in_arguments_are_not_echoed),
        tool_test(ls_of_a_directory_says_how_to_list_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
