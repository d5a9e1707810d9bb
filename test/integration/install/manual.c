/* The manual's commands and examples, taken from its pages and run against an installed copy. */
#include <stdlib.h>
#include <string.h>

#include "support/installation.h"
#include "support/pages.h"
#include "support/test.h"

#define manual_test(function) cmocka_unit_test_setup(function, use_new_home)

enum { EXIT_FAILED = 1 };

static const char *home;

static int set_up(void **state)
{
    (void)state;
    use_installed_copy();
    unsetenv("TILECACHE_DIR");
    return unsetenv("XDG_CACHE_HOME");
}

static int use_new_home(void **state)
{
    (void)state;
    home = scratch_directory();
    return setenv("HOME", home, 1);
}

static const char *run_from(const char *page, const char *fragment)
{
    return run_block(home, page_block(page, "sh", fragment));
}

static void an_installed_copy_launches_a_kernel(void **state)
{
    (void)state;
    make_directories(format("%s/docs", home));
    copy_tree("docs/examples", format("%s/docs/examples", home));
    assert_contains(run_from("docs/installing.md", "cd docs/examples"),
                    "10 20 30 40 on the host: correct");

    const char *commands = format("unset LD_LIBRARY_PATH; rm launch\n%s./launch",
                                  page_block("docs/installing.md", "sh", "-Bstatic"));
    assert_contains(run_block(format("%s/docs/examples", home), commands), "correct");
}

static void installing_without_root_is_enough_to_build_and_run(void **state)
{
    (void)state;
    const char *commands =
        format("unset PKG_CONFIG_PATH LD_LIBRARY_PATH\n"
               "make() { env -i PATH=\"$PATH\" make --old-file=all BUILD='%s' \"$@\"; }\n"
               "%s"
               "cp -r docs \"$HOME\"; cd\n"
               "%s"
               "command -v tilecache",
               build_path("."), page_block("docs/installing.md", "sh", ".local"),
               page_block("docs/installing.md", "sh", "cd docs/examples"));
    assert_contains(run_block(".", commands), "correct", format("%s/.local/bin/tilecache", home));
}

static void the_tools_page_adds_and_runs_a_kernel(void **state)
{
    (void)state;
    copy_file(compile_kernel(read_file("docs/examples/scale.c", NULL)),
              format("%s/scale.so", home));
    run_from("docs/tool.md", "tilecache add");
    run_from("docs/tool.md", "run scale");
    assert_true(file_size(format("%s/y.npy", home)) > 1000 * sizeof(float));
}

static void a_prototype_is_given_as_shown(void **state)
{
    (void)state;
    copy_file(compile_kernel("int call(int64_t n, float *y, const float *x) { return n != 5; }"),
              format("%s/k.so", home));
    run_from("docs/binaries.md", "k.so");
    run_block(home, "tilecache run scale n=5");
}

static void a_cubin_is_compiled_and_added_as_shown(void **state)
{
    (void)state;
    require_program("nvcc");
    write_text(format("%s/scale.cu", home),
               "extern \"C\" __global__ void scale(const float *x, float *y, float alpha, int n)"
               "{ *y = alpha * x[n - 1]; }");
    run_from("docs/binaries.md", "-cubin");
    assert_contains(run_block(home, "tilecache show scale"), "cubin", "sm_90");
}

static void the_first_spec_is_tuned(void **state)
{
    (void)state;
    write_text(format("%s/scale.json", home), page_block("docs/tuning.md", "json", "scale_ref"));
    write_text(format("%s/scale.c", home), "int call(const float *x, float *y, int n)"
                                           "{ while (n--) y[n] = 2 * x[n]; return UNROLL > 4; }");
    run_from("docs/tuning.md", "scale_ref");
    assert_contains(run_block(home, "tilecache ls scale"), "UNROLL");
}

static void for_each_page(void (*check)(const char *page))
{
    check("README.md");
    for (const char **page = find_files("docs/*.md"); *page; page++) {
        check(*page);
    }
}

static size_t commands_tried;

/* What they name is not there, so they may fail, but not as wrong usage does. */
static void try_commands(const char *page)
{
    for (const char **block = page_blocks(page, "sh"); *block; block++) {
        char *rest = format("%s", *block);
        for (char *next = strstr(rest, "\\\n"); next; next = strstr(next, "\\\n")) {
            next[0] = next[1] = ' ';
        }
        for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n")) {
            if (strstr(line, "tilecache ") != line) {
                continue;
            }
            struct outcome outcome = run_shell(format("cd && %s", line));
            if (outcome.status > EXIT_FAILED) {
                fail_test("%s: %s\n%s", page, line, outcome.err);
            }
            commands_tried++;
        }
    }
}

static void every_command_of_the_tool_is_well_formed(void **state)
{
    (void)state;
    for_each_page(try_commands);
    assert_true(commands_tried > 20);
}

static void the_fragments_of_c_compile(void **state)
{
    (void)state;
    const char *source = "#include <tilecache/inspect.h>\n"
                         "#include <tilecache/sequence.h>\n"
                         "#include <tilecache/write.h>\n"
                         "void CHECK(tc_status), report(const char *), *allocate(size_t);\n"
                         "void run_fallback(tc_arg *, tc_stream);\n"
                         "int next_batch(tc_arg *, tc_arg *), device;\n"
                         "tc_arg *args, *small_args, *large_args, *norm_args, *matmul_args;\n"
                         "tc_cache *cache; const tc_entry *entry; tc_kernel *kernel;\n"
                         "tc_stream stream; tc_tensor a, b; const char *path;\n"
                         "void *server, capture_again(void *, const char *);\n";
    const char *statements = "";
    const char *pages = scratch_path("pages.md");
    write_text(pages, shell_output("cat docs/embedding.md docs/updating.md docs/bundles.md"));
    for (const char **block = page_blocks(pages, "c"); *block; block++) {
        bool is_function = strncmp(*block, "static ", strlen("static ")) == 0;
        if (is_function) {
            source = format("%s%s", source, *block);
        } else {
            statements = format("%s{\n%s}\n", statements, *block);
        }
    }
    assert_contains(statements, "tc_dispatch(");
    write_text(format("%s/fragments.c", home),
               format("%svoid fragments(void) {\n%s}\n", source, statements));
    run_block(home, "cc -Werror -fsyntax-only fragments.c $(pkg-config --cflags tilecache)");
}

static void check_links(const char *page)
{
    const char *directory = strchr(page, '/') ? "docs" : ".";
    char *rest = format("%s", shell_output(format("grep -oE '\\]\\([^ ():]+\\)' '%s' |"
                                                  "sed 's/^..//; s/.$//'",
                                                  page)));
    for (char *link = strsep(&rest, "\n"); *link; link = strsep(&rest, "\n")) {
        const char *file = strsep(&link, "#");
        const char *target = *file ? format("%s/%s", directory, file) : page;
        const char *find_heading = format("sed -n 's/^##* //p' '%s' | tr 'A-Z ' 'a-z-' |"
                                          "tr -cd 'a-z0-9_\\n-' | grep -qxF -- '%s'",
                                          target, link ? link : "");
        if (!file_exists(target) || (link && run_shell(find_heading).status != 0)) {
            fail_test("%s links to %s#%s, which is not there", page, target, link ? link : "");
        }
    }
}

static void every_link_leads_somewhere(void **state)
{
    (void)state;
    for_each_page(check_links);
}

static void the_readme_lists_every_page(void **state)
{
    (void)state;
    for (const char **page = find_files("docs/*.md"); *page; page++) {
        assert_contains(read_file("README.md", NULL), format("](%s) |", *page));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        manual_test(an_installed_copy_launches_a_kernel),
        manual_test(installing_without_root_is_enough_to_build_and_run),
        manual_test(the_tools_page_adds_and_runs_a_kernel),
        manual_test(a_prototype_is_given_as_shown),
        manual_test(a_cubin_is_compiled_and_added_as_shown),
        manual_test(the_first_spec_is_tuned),
        manual_test(every_command_of_the_tool_is_well_formed),
        manual_test(the_fragments_of_c_compile),
        manual_test(every_link_leads_somewhere),
        manual_test(the_readme_lists_every_page),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
