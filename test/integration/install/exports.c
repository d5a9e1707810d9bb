/* The libraries export what the headers declare, under a version, and nothing else. */
#include "support/test.h"

/* Each of these lists names, sorted, one to a line. */

static const char *declared(void)
{
    return shell_output("cat include/tilecache.h include/tilecache/*.h | "
                        "sed -n 's/^TC_API [^(]*\\(tc_[a-z_]*\\)(.*/\\1/p' | sort");
}

static const char *defined_in(const char *library, const char *options)
{
    /* Leaves out the absolute symbols, which name version nodes. */
    return shell_output(format("nm --defined-only --extern-only %s '%s' | "
                               "sed -n 's/^[0-9a-f]* [^A] \\([^@]*\\).*/\\1/p' | sort",
                               options, build_path(library)));
}

static void the_version_script_lists_the_headers_functions(void **state)
{
    (void)state;
    assert_contains(declared(), "tc_launch\n", "tc_entry_describe\n", "tc_rollback\n");
    assert_string_equal(shell_output("grep -o 'tc_[a-z_]*' lib/tilecache.map | sort"), declared());
}

static void the_shared_library_exports_just_those(void **state)
{
    (void)state;
    assert_string_equal(defined_in("libtilecache.so", "--dynamic"), declared());
}

static void the_static_library_exports_just_those(void **state)
{
    (void)state;
    assert_string_equal(defined_in("libtilecache.a", ""), declared());
}

static void no_name_is_also_tcmallocs(void **state)
{
    (void)state;
    static const char *const prefixes[] = {
        "tc_version",      "tc_malloc",         "tc_mallopt",     "tc_mallinfo",       "tc_free\n",
        "tc_free_sized",   "tc_free_aligned",   "tc_cfree",       "tc_calloc",         "tc_realloc",
        "tc_memalign",     "tc_valloc",         "tc_pvalloc",     "tc_posix_memalign", "tc_nallocx",
        "tc_new\n",        "tc_newarray",       "tc_new_nothrow", "tc_new_aligned",    "tc_delete",
        "tc_set_new_mode", "tc_query_new_mode",
    };
    const char *names = declared();
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        assert_lacks(names, prefixes[i]);
    }
}

static void the_shared_library_needs_no_cuda(void **state)
{
    (void)state;
    const char *dynamic = shell_output(
        format("readelf -d '%s' | grep -e NEEDED -e SONAME", build_path("libtilecache.so")));
    assert_contains(dynamic, "[libtilecache.so.0]");
    assert_lacks(dynamic, "libcuda");
    assert_lacks(dynamic, "libffi");
}

static void the_library_never_prints_exits_or_takes_over_the_process(void **state)
{
    (void)state;
    static const char *const functions[] = {"exit",   "_exit",  "abort",  "printf", "puts",
                                            "perror", "stdout", "stderr", "signal", "sigaction",
                                            "chdir",  "umask",  "setenv", "fork"};
    const char *imports =
        shell_output(format("nm --dynamic --undefined-only --without-symbol-versions '%s'",
                            build_path("libtilecache.so")));
    assert_contains(imports, " dlopen\n");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        assert_lacks(imports, format(" %s\n", functions[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_script_lists_the_headers_functions),
        cmocka_unit_test(the_shared_library_exports_just_those),
        cmocka_unit_test(the_static_library_exports_just_those),
        cmocka_unit_test(no_name_is_also_tcmallocs),
        cmocka_unit_test(the_shared_library_needs_no_cuda),
        cmocka_unit_test(the_library_never_prints_exits_or_takes_over_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
