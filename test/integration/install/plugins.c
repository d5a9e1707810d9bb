/* Linking as installing.md says: plugins that each hold the static archive, and CMake. */
#include <dlfcn.h>
#include <stdlib.h>

#include "support/ffi_library.h"
#include "support/installation.h"
#include "support/pages.h"
#include "support/test.h"

#define PAGE "docs/installing.md"

static const char plugin_source[] = "#include <tilecache.h>\n"
                                    "const char *last_error(void) { return tc_last_error(); }\n"
                                    "tc_status run(const char *name, int number) {\n"
                                    "    static tc_cache *cache;\n"
                                    "    tc_arg argument = tc_arg_int(number);\n"
                                    "    if (!cache) tc_open_cache(NULL, NULL, &cache);\n"
                                    "    return tc_dispatch(cache, name, &argument, 1, NULL);\n"
                                    "}\n";

struct plugin {
    const char *(*last_error)(void);
    tc_status (*run)(const char *name, int number);
};

static int set_up(void **state)
{
    (void)state;
    use_installed_copy();
    const char *cache = scratch_path("cache");
    publish(cache, "scale", compile_kernel(read_file("docs/examples/scale.c", NULL)),
            "x: f32[n], out y: f32[n], alpha: f32");
    publish(cache, "call", compile_kernel("int call(int n) { return n; }"), "n: i32");
    publish(cache, "ffi",
            ffi_library((struct ffi_module){0},
                        "if (args[0].i == 0) return 0;"
                        "TVMFFIErrorSetRaisedFromCStr(\"\", args[0].i == 1 ? \"ONE\" : \"TWO\");"
                        "return -1;"),
            "n: i32");
    return setenv("TILECACHE_DIR", cache, 1);
}

static const char *new_project(void)
{
    const char *directory = scratch_directory();
    write_text(format("%s/plugin.c", directory), plugin_source);
    copy_file("docs/examples/launch.c", format("%s/main.c", directory));
    write_text(format("%s/CMakeLists.txt", directory),
               format("%s%s", page_block(PAGE, "cmake", "tilecache::tilecache"),
                      page_block(PAGE, "cmake", "tilecache::static")));
    return directory;
}

/* Globally, which is when one plugin could bind to another. */
static struct plugin open_copy(const char *library)
{
    const char *copy = scratch_path("plugin.so");
    copy_file(library, copy);
    void *handle = dlopen(copy, RTLD_NOW | RTLD_GLOBAL);
    if (!handle) {
        fail_test("%s", dlerror());
    }
    struct plugin plugin;
    *(void **)&plugin.last_error = dlsym(handle, "last_error");
    *(void **)&plugin.run = dlsym(handle, "run");
    return plugin;
}

static void assert_copies_are_apart(const char *library)
{
    struct plugin first = open_copy(library);
    struct plugin second = open_copy(library);
    assert_null(dlsym(RTLD_DEFAULT, "tc_preload"));
    assert_ok(first.run("call", 0));
    assert_ok(second.run("call", 0));
    assert_ok(first.run("ffi", 0));
    assert_ok(second.run("ffi", 0));

    /* The same library calls back into whichever copy launched it. */
    assert_status(first.run("ffi", 1), TC_ERROR_ARGUMENT);
    assert_status(second.run("ffi", 2), TC_ERROR_ARGUMENT);
    assert_contains(first.last_error(), "ONE");
    assert_contains(second.last_error(), "TWO");
}

static void two_plugins_do_not_see_each_others_copy(void **state)
{
    (void)state;
    const char *project = new_project();
    run_block(project, page_block(PAGE, "sh", "plugin.c"));
    assert_copies_are_apart(format("%s/plugin.so", project));
}

static void cmake_finds_a_tree_that_has_been_moved(void **state)
{
    (void)state;
    require_program("cmake");
    const char *project = new_project();
    run_make(format("install PREFIX='%s/r&d' LIBDIR='%s/r&d/lib/deeper'", project, project));
    const char *output = run_block(
        project, "unset LD_LIBRARY_PATH MAKEFLAGS CC\n"
                 "mv 'r&d' 'moved here'\n"
                 "cmake -B build -Dtilecache_DIR=\"$PWD/moved here/lib/deeper/cmake/tilecache\"\n"
                 "cmake --build build --verbose\n"
                 "build/main");
    assert_contains(output, "moved here/include", "correct");
    assert_copies_are_apart(format("%s/build/libplugin.so", project));
}

static void cmake_takes_only_what_is_compatible(void **state)
{
    (void)state;
    require_program("cmake");
    const int major = TC_VERSION_MAJOR;
    const int minor = TC_VERSION_MINOR;
    const struct {
        const char *request;
        bool is_met;
    } cases[] = {
        {"", true},
        {format("%s EXACT", tc_library_version()), true},
        {format("%d.%d.%d", major, minor, TC_VERSION_PATCH + 1), false},
        {"0.1", true},
        {format("%d.%d", major, minor + 1), false},
        {format("0.0...%d", major + 1), true},
        {format("0.0...<%s", tc_library_version()), false},
        {"COMPONENTS other", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *project = scratch_directory();
        write_text(format("%s/CMakeLists.txt", project),
                   format("cmake_minimum_required(VERSION 3.19)\n"
                          "project(p NONE)\n"
                          "find_package(tilecache %s REQUIRED)\n",
                          cases[i].request));
        struct outcome outcome = run_shell(format("cd '%s' && cmake -B build", project));
        assert_int_equal(outcome.status == 0, cases[i].is_met);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_plugins_do_not_see_each_others_copy),
        cmocka_unit_test(cmake_finds_a_tree_that_has_been_moved),
        cmocka_unit_test(cmake_takes_only_what_is_compatible),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
