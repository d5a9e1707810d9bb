/* Text from a spec, a path, a compiler or a cache stays text, in commands and on a terminal. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tool/tune/support/project.h"

/* Whatever a shell made of these would differ from them. */
#define AWKWARD_PATH "it's \"a\" $(echo b) `echo c`; d*é\\ #"
#define AWKWARD_VALUE "$(echo b) `echo c`; * %s é"

enum { TERMINAL_WIDTH = 60, MAX_SCREEN = 1 << 16 };

/* What a terminal as standard error gets from a run that succeeds. */
static const char *tune_on_terminal(void)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0) {
        skip_because("there are no pseudo-terminals");
    }
    assert_int_equal(unlockpt(terminal), 0);
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = TERMINAL_WIDTH}), 0);
    tune(format("2>%s", ptsname(terminal)));
    char *screen = scratch_memory(MAX_SCREEN);
    size_t length = 0;
    ssize_t count;
    while ((count = read(terminal, screen + length, MAX_SCREEN - 1 - length)) > 0) {
        length += (size_t)count;
    }
    close(terminal);
    return screen;
}

static void a_terminal_shows_progress_on_one_line(void **state)
{
    (void)state;
    write_spec("'space': {'FAULT': ['NONE', 'UNHEARD_OF']}, 'shapes': {'n': [16, 32]}");
    char *screen = format("%s", tune_on_terminal());
    assert_contains(screen, "\rbuilding [....................] 0/2 ",
                    "\rbuilding [####################] 2/2 ", "1 failed",
                    "\rmeasuring [##########..........] 1/2 ", "n=32");
    assert_lacks(screen, "\n");
    assert_string_equal(strrchr(screen, '\r'), "\r\x1b[K");
    while (screen) {
        assert_true(strlen(strsep(&screen, "\r")) < TERMINAL_WIDTH + strlen("\x1b[K"));
    }
}

static void a_command_gets_each_value_as_one_argument(void **state)
{
    (void)state;
    write_script("build", "printf '<%s>' \"$@\" >arguments");
    write_spec("'source': null, 'command': ['./build', '{A}', 'a b'],"
               "'space': {'A': '" AWKWARD_VALUE "'}");
    tune_failing("");
    assert_string_equal(read_file(project_path("arguments"), NULL), "<" AWKWARD_VALUE "><a b>");
}

static void paths_may_hold_anything(void **state)
{
    (void)state;
    write_text(project_path("k $(x) é.c"), "#include <scale.c>\n");
    copy_file(project_path("scale.c"), project_path("in; clude/scale.c"));
    remove_tree(project_path("scale.c"));
    write_spec("'source': 'k $(x) é.c', 'include': ['in; clude']");
    move_project(AWKWARD_PATH);
    setenv("WORK", project_path("work"), 1);
    assert_string_equal(winner_at(tune("--work \"$WORK\""), 0), "no options");
    assert_string_equal(rebuilt(tune("--work \"$WORK\"")), "");
}

/* nvcc would hand its arguments, and the full path of its input, to a shell. */
static void nvcc_sees_nothing_that_a_shell_would_expand(void **state)
{
    (void)state;
    write_script("nvcc",
                 "echo \"$* $(pwd -P)\"; [ \"$1\" = --version ] || { cat unit.cu; exit 1; }");
    write_text(project_path("k $(x).cu"), "");
    make_directories(project_path("in $(clude)"));
    write_spec("'name': 'a $(name)', 'source': 'k $(x).cu', 'include': ['in $(clude)'],"
               "'compiler': './nvcc', 'target': 'sm_90a', 'space': {'A': '" AWKWARD_VALUE "'}");
    move_project(AWKWARD_PATH);
    char *log = read_file(json_at(tune_failing("--only build").out, "candidates.0.log"), NULL);
    strsep(&log, "\n");
    const char *arguments = strsep(&log, "\n");
    assert_contains(arguments, "arch=compute_90a,code=sm_90a", "-cudart=shared", "unit.cu");
    assert_null(strpbrk(arguments, "$`;'\"\\*("));
    assert_contains(log, "#define A " AWKWARD_VALUE "\n");
}

static void escapes_from_a_build_or_a_kernel_are_shown_as_text(void **state)
{
    (void)state;
    write_script("build", "[ $2 = NONE ] || [ $2 = ERROR ] || { printf '\\033[2J\\377'; exit 1; }\n"
                          "exec ${CC:-cc} -shared -fPIC -DFAULT=$2 scale.c -o \"$1\"");
    write_spec("'source': null, 'command': ['./build', '{output}', '{FAULT}'],"
               "'space': {'FAULT': ['NONE', 'ERROR', '<b>&']}");
    const char *work = scratch_path("work\x1b[1m");
    const char *output = tool_succeeds("tune '%s' --work '%s'", project_path("spec.json"), work);
    assert_contains(output, "\\x1b[2J\\xff", "[31mluck", "work\\x1b[1m");
    assert_lacks(output, "\x1b");
}

static void escapes_from_a_spec_or_a_cache_are_shown_as_text(void **state)
{
    (void)state;
    write_spec("'\\u001b[2J': 1");
    const char *error = tune_failing("").err;
    assert_contains(error, "[2J");
    assert_lacks(error, "\x1b");

    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = scale_kernel(2);
    file.signature = SCALE_SIGNATURE;
    file.config = "{\"A\": \"\\u001b[2J\\u009b\"}";
    publish_file(current_cache(), "old", TC_WRITE_NEW, file);
    write_spec("'source': null, 'signature': null, 'entries': ['old']");
    const char *output = format("%s%s", tool_succeeds("tune '%s'", project_path("spec.json")),
                                tool_succeeds("bench old n=4"));
    assert_contains(output, "[2J");
    assert_lacks(output, "\x1b");
    assert_lacks(output, "\xc2\x9b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tune_test(a_terminal_shows_progress_on_one_line),
        tune_test(a_command_gets_each_value_as_one_argument),
        tune_test(paths_may_hold_anything),
        tune_test(nvcc_sees_nothing_that_a_shell_would_expand),
        tune_test(escapes_from_a_build_or_a_kernel_are_shown_as_text),
        tune_test(escapes_from_a_spec_or_a_cache_are_shown_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
