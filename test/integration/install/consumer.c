/* An installed copy, and pkg-config, are all that a program needs. */
#include "support/installation.h"
#include "support/test.h"

#define STRICT "-Wall -Wextra -Wpedantic -Werror"
#define AS_C "${CC:-cc} -std=c11 -x c " STRICT
#define AS_CXX "${CXX:-c++} -std=c++11 -x c++ " STRICT

#define LINK_SHARED "$(pkg-config --libs tilecache)"
#define LINK_STATIC "-Wl,-Bstatic $(pkg-config --static --libs tilecache) -Wl,-Bdynamic"

static const char *prefix;
static const char *cache;

static int set_up(void **state)
{
    (void)state;
    prefix = use_installed_copy();
    cache = scratch_path("cache");

    const char *kernel = compile_kernel(read_file("docs/examples/scale.c", NULL));
    shell_output(format("'%s/bin/tilecache' --cache '%s' add '%s' --name scale "
                        "--signature 'x: f32[n], out y: f32[n], alpha: f32'",
                        prefix, cache, kernel));
    return 0;
}

static void require_cxx(void)
{
    if (run_shell("${CXX:-c++} --version").status != 0) {
        skip_because("there is no C++ compiler; set CXX");
    }
}

/* Returns the shared libraries that the example came to need. */
static const char *run_example(const char *compiler, const char *libraries)
{
    const char *directory = scratch_directory();
    copy_file("docs/examples/launch.c", format("%s/launch.c", directory));
    shell_output(
        format("cd '%s' && %s $SANITIZE_FLAGS launch.c $(pkg-config --cflags tilecache) %s "
               "-o launch",
               directory, compiler, libraries));
    assert_contains(
        shell_output(format("LD_LIBRARY_PATH='%s/lib' '%s/launch' '%s'", prefix, directory, cache)),
        "10 20 30 40");
    return shell_output(format("readelf -d '%s/launch' | grep NEEDED", directory));
}

static void the_example_runs_as_c(void **state)
{
    (void)state;
    assert_contains(run_example(AS_C, LINK_SHARED), "[libtilecache.so.0]");
    assert_lacks(run_example(AS_C, LINK_STATIC), "libtilecache");
}

static void the_example_runs_as_cxx(void **state)
{
    (void)state;
    require_cxx();
    assert_contains(run_example(AS_CXX, LINK_SHARED), "[libtilecache.so.0]");
    assert_lacks(run_example(AS_CXX, LINK_STATIC), "libtilecache");
}

static void assert_headers_stand_alone(const char *compiler)
{
    static const char *const headers[] = {"tilecache.h", "tilecache/inspect.h",
                                          "tilecache/write.h"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct outcome outcome = run_shell(
            format("echo '#include <%s>' | %s $(pkg-config --cflags tilecache) -H -c -o '%s' -",
                   headers[i], compiler, scratch_path("header.o")));
        if (outcome.status != 0) {
            fail_test("%s", outcome.err);
        }
        /* -H lists every header that was read. */
        assert_contains(outcome.err, format("%s/include/%s", prefix, headers[i]));
        assert_lacks(outcome.err, "/jansson");
        assert_lacks(outcome.err, "/xxhash");
        assert_lacks(outcome.err, "/cuda.h");
    }
}

static void each_header_compiles_alone_as_c(void **state)
{
    (void)state;
    assert_headers_stand_alone(AS_C);
}

static void each_header_compiles_alone_as_cxx(void **state)
{
    (void)state;
    require_cxx();
    assert_headers_stand_alone(AS_CXX);
}

static void pkg_config_knows_the_version(void **state)
{
    (void)state;
    assert_string_equal(shell_output("pkg-config --modversion tilecache"),
                        format("%s\n", tc_library_version()));
}

static void everyone_can_read_what_is_installed_whatever_the_umask(void **state)
{
    (void)state;
    assert_string_equal(shell_output(format("find '%s' -mindepth 1 ! -perm -o+r", prefix)), "");
}

static void destdir_stages_the_same_files_and_leaves_no_trace(void **state)
{
    (void)state;
    const char *stage = scratch_directory();
    const char *final = scratch_path("final");
    run_make(format("install DESTDIR='%s' PREFIX='%s'", stage, final));
    assert_false(file_exists(final));
    assert_string_equal(shell_output(format("cd '%s%s' && find -L . -type f | sort", stage, final)),
                        shell_output(format("cd '%s' && find -L . -type f | sort", prefix)));
    assert_contains(read_file(format("%s%s/lib/pkgconfig/tilecache.pc", stage, final), NULL),
                    format("libdir=%s/lib\n", final));
    assert_string_equal(run_shell(format("grep -rlF '%s' '%s'", stage, stage)).out, "");
    assert_string_equal(shell_output(format("find '%s' -lname '/*'", stage)), "");
}

static void uninstall_removes_all_that_is_ours_and_nothing_else(void **state)
{
    (void)state;
    const char *stage = scratch_path("a stage");
    const char *variables = format("DESTDIR='%s' PREFIX=/opt/kernels", stage);
    run_make(format("install %s", variables));
    const char *listing = format("cd '%s' && find . ! -type d -o -name '*tilecache*'", stage);
    const char *installed = shell_output(listing);
    run_make(format("--dry-run uninstall %s", variables));
    assert_string_equal(shell_output(listing), installed);

    shell_output(format("find '%s' -name man3 -exec touch '{}/tc_other.3' ';'", stage));
    run_make(format("uninstall %s", variables));
    run_make(format("uninstall %s", variables));
    assert_string_equal(shell_output(format("%s | sed 's|.*/||'", listing)), "tc_other.3\n");
}

static void a_tarball_needs_no_git_and_makes_itself_again(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    const char *name = format("libtilecache-%s", tc_library_version());
    const char *make = "env -i PATH=\"$PATH\" HOME=\"$HOME\" make";
    shell_output(format("%s dist BUILD='%s'", make, directory));
    shell_output(format("set -e; cd '%s'; umask 077; tar -xzf %s.tar.gz --no-same-permissions;"
                        "cd %s; %s --dry-run test; %s dist; cmp build/%s.tar.gz ../%s.tar.gz",
                        directory, name, name, make, make, name, name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_runs_as_c),
        cmocka_unit_test(the_example_runs_as_cxx),
        cmocka_unit_test(each_header_compiles_alone_as_c),
        cmocka_unit_test(each_header_compiles_alone_as_cxx),
        cmocka_unit_test(pkg_config_knows_the_version),
        cmocka_unit_test(everyone_can_read_what_is_installed_whatever_the_umask),
        cmocka_unit_test(destdir_stages_the_same_files_and_leaves_no_trace),
        cmocka_unit_test(uninstall_removes_all_that_is_ours_and_nothing_else),
        cmocka_unit_test(a_tarball_needs_no_git_and_makes_itself_again),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
