/* The installed man pages and completions cover every call, verb and option. */
#include <string.h>

#include "support/installation.h"
#include "support/test.h"

static const char *prefix;

static int set_up(void **state)
{
    (void)state;
    prefix = use_installed_copy();
    return 0;
}

static char *lines_of(const char *command)
{
    return format("%s", shell_output(command));
}

/* From the sources, since the pages and completions are made from --help. */
static char *verbs(void)
{
    return lines_of("sed -n 's/^extern const struct verb \\(.*\\)_verb;/\\1/p' src/verbs/verbs.h");
}

static const char *man_page(int section, const char *name)
{
    return read_file(format("%s/share/man/man%d/%s.%d", prefix, section, name, section), NULL);
}

static void every_exported_call_has_a_page_of_its_own(void **state)
{
    (void)state;
    char *rest = lines_of("grep -o 'tc_[a-z0-9_]*' lib/tilecache.map");
    for (const char *call = strsep(&rest, "\n"); *call; call = strsep(&rest, "\n")) {
        assert_contains(man_page(3, call), format("%s(", call), ".SH DESCRIPTION\n");
    }
    assert_contains(man_page(3, "tc_load"), "tc_load \\- Verifies", "tc_kernel **kernel);");
    assert_contains(man_page(3, "tc_change_remove"), "#include <tilecache/write.h>");
    assert_string_equal(man_page(3, "tc_arg_int"), ".so man3/tilecache.h.3\n");
    assert_contains(man_page(3, "tilecache.h"), "tc_arg_int(int64_t integer)");
}

static void every_verb_is_in_the_tools_page(void **state)
{
    (void)state;
    const char *page = man_page(1, "tilecache");
    char *rest = verbs();
    for (const char *verb = strsep(&rest, "\n"); *verb; verb = strsep(&rest, "\n")) {
        assert_contains(page, format("\n.SS %s\n.B tilecache %s ", verb, verb));
        assert_contains(read_file("docs/tool.md", NULL), format("\n## %s\n", verb));
    }
    assert_contains(page, ".B \\-\\-cache PATH\nthe cache", ".B \\-\\-json\nprint JSON");
}

static void the_pages_render_without_a_warning(void **state)
{
    (void)state;
    require_program("groff");
    const char *render = format("cd '%s/share/man' && groff -man -ww -Tascii -P-cbou", prefix);
    assert_string_equal(shell_output(format("%s -z man*/* 2>&1", render)), "");
    assert_contains(
        shell_output(format("%s man5/tilecache.5", render)), "SIZE LIMITS", "\\u0000",
        "{\"format\": \"tilecache\", \"version\": 1, \"requires\": [], \"names_first\": true}");
}

/* What is offered for the last of `words`, one to a line. */
static const char *complete_in_bash(const char *words)
{
    return shell_output(format("bash -c '. \"%s/share/bash-completion/completions/tilecache\";"
                               "COMP_WORDS=(tilecache \"$@\"); COMP_CWORD=$#; _tilecache;"
                               "printf \"%%s\\n\" \"${COMPREPLY[@]}\"' bash %s",
                               prefix, words));
}

static void bash_completes_verbs_and_their_options(void **state)
{
    (void)state;
    require_program("bash");
    char *rest = verbs();
    for (const char *verb = strsep(&rest, "\n"); *verb; verb = strsep(&rest, "\n")) {
        assert_contains(complete_in_bash("''"), format("%s\n", verb));
    }
    assert_string_equal(complete_in_bash("--cache run do"), "doctor\n");
    assert_string_equal(complete_in_bash("--cache = a : b do"), "doctor\n");
    assert_string_equal(complete_in_bash("--json doctor --c"), "--copy-if-noexec\n--cache\n");
    assert_string_equal(complete_in_bash("--cache do"), "\n");
    assert_string_equal(complete_in_bash("add do"), "\n");
    assert_string_equal(complete_in_bash("ls -- --"), "\n");
}

/* With stand-ins for the functions that need a terminal. */
static const char *complete_in_zsh(const char *typed)
{
    return shell_output(format("zsh -fc 'fpath=(\"%s/share/zsh/site-functions\");"
                               "_describe() { print -rl -- ${(P)2} }; _files() { print files };"
                               "compset() { : }; words=(tilecache \"$@\"); CURRENT=$#words;"
                               "autoload _tilecache; _tilecache' zsh %s",
                               prefix, typed));
}

static void zsh_completes_them_with_their_help(void **state)
{
    (void)state;
    require_program("zsh");
    assert_contains(complete_in_zsh("--cache run ''"), "ls:list the entries\n", "\ndoctor:say why");
    assert_contains(complete_in_zsh("doctor --"), "--load:also load", "\n--cache:the cache");
    assert_string_equal(complete_in_zsh("add ''"), "files\n");
    assert_string_equal(complete_in_zsh("--cache ''"), "files\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_exported_call_has_a_page_of_its_own),
        cmocka_unit_test(every_verb_is_in_the_tools_page),
        cmocka_unit_test(the_pages_render_without_a_warning),
        cmocka_unit_test(bash_completes_verbs_and_their_options),
        cmocka_unit_test(zsh_completes_them_with_their_help),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
