/* Whatever locale the host has set, ids, files and messages are the same to the byte. */
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "readers/listing/support/fixture.h"

struct language {
    const char *name;
    const char *encoding;
    const char *decimal_point;
};

static struct {
    const char *library;
    const char *unloadable;
    const char *tuned;     /* TileLang's cache, with a latency in milliseconds */
    const char *directory; /* the same each time, since messages name it */
    const char *in_c;
} scene;

static const char *packed(tc_cache *cache, const char *name)
{
    const char *path = scratch_path("kernels.tcb");
    char *digest = scratch_memory(TC_BUNDLE_COMMENT_SIZE);
    assert_ok(
        tc_write_bundle(path, list_entries(cache, name), count_entries(cache, name), NULL, digest));
    return digest;
}

static const char *message_of(tc_status status)
{
    assert_int_not_equal(status, TC_OK);
    return format("%s: %s", tc_status_name(status), tc_last_error());
}

static void fill(const char *path)
{
    tc_kernel_file file = {.path = scene.library,
                           .signature = "In: i8[I], alpha: f16",
                           .config =
                               "{\"rate\": 0.25, \"TITLE\": \"\u0130\u0131\", \"tiny\": 1.5e-9}"};
    const char *id = publish_file(path, "\u0130\u00dfI", TC_WRITE_NEW, file);
    tc_change *change = begin_change(path, "\u0130\u00dfI", TC_WRITE_APPEND);
    tc_measurement measurement = {sizeof measurement, .target = "host", .latency_ns = 1234567,
                                  .details = "{\"spread\": 1234.5}"};
    assert_ok(tc_change_measure(change, id, &measurement));
    commit(change);
    publish(path, "unloadable", scene.unloadable, "");
}

/* Uses the library in every way that a locale could sway, and returns all that came of it. */
static const char *transcript(void)
{
    const char *path = scene.directory;
    fill(path);
    tc_cache *cache = open_cache_with(path, TC_OPEN_RECORD_SHAPES, "host");
    const tc_entry_info *info = tc_entry_describe(only_entry(cache, "\u0130\u00dfI"));
    tc_tensor tensor = tc_host_tensor(scratch_memory(1), TC_I8, 1, (const int64_t[]){1});
    const tc_arg args[] = {tc_arg_tensor(&tensor), tc_arg_float(70000.5)};
    const char *misfit = message_of(tc_dispatch(cache, info->name, args, 2, NULL));
    const char *unloaded = message_of(tc_dispatch(cache, "unloadable", NULL, 0, NULL));
    assert_status(tc_dispatch(cache, "absent", args, 2, NULL), TC_ERROR_NO_MATCH);
    const char *shapes = scratch_path("shapes");
    assert_ok(tc_save_shapes(cache, shapes));
    const char *unsaved = message_of(tc_open_cache("/dev/null/cache", NULL, &(tc_cache *){NULL}));
    const char *text =
        format("%s\n%s\n%s\n%s\n%s\n%s\n%s%s\n%s\n", info->id, info->config,
               strrchr(find_file(format("%s/names/_*", path)), '/'), misfit, unloaded, unsaved,
               read_file(shapes, NULL), packed(cache, NULL), packed(view(scene.tuned), "tuned"));
    tc_close_cache(cache);
    remove_tree(path);
    return text;
}

static int set_the_scene(void **state)
{
    (void)state;
    scene.library = compile_kernel("int call(void) { return 0; }\n");
    const char *needed = compile_kernel("int f(void) { return 0; }\n");
    scene.unloadable =
        compile_kernel_with("int f(void);\nint call(void) { return f(); }\n", needed);
    remove_tree(needed);
    scene.tuned = find_file(format("%s/*/*/autotuner/*", copy_fixture("extras")));
    scene.directory = scratch_path("M\u00fcll \u0130I");
    scene.in_c = transcript();
    assert_contains(scene.in_c, "\"rate\":0.25", "alpha is 70000.5", "\"float\":70000.5",
                    "cannot open shared object", "Not a directory");
    return 0;
}

static void compare_in(void *context)
{
    const struct language *language = context;
    unsetenv("LANGUAGE");
    assert_non_null(setlocale(LC_ALL, language->name));
    assert_string_equal(nl_langinfo(RADIXCHAR), language->decimal_point);
    assert_string_equal(transcript(), scene.in_c);
    assert_string_equal(nl_langinfo(RADIXCHAR), language->decimal_point);
}

static void nothing_changes(void **state)
{
    const struct language *language = *state;
    if (!file_exists(format("/usr/share/i18n/locales/%s", language->name))) {
        skip_because("the sources of locales are missing; install the package locales");
    }
    const char *directory = scratch_directory();
    shell_output(format("localedef -i %s -f %s '%s/%s'", language->name, language->encoding,
                        directory, language->name));
    setenv("LOCPATH", directory, 1);
    run_in_child(compare_in, *state);
}

int main(void)
{
    static struct language german = {"de_DE", "ISO-8859-1", ","};
    static struct language turkish = {"tr_TR", "ISO-8859-9", ","}; /* its I is no capital i */
    static struct language pashto = {"ps_AF", "UTF-8", "\u066b"};
    const struct CMUnitTest tests[] = {
        {"nothing_changes_in_german", nothing_changes, .initial_state = &german},
        {"nothing_changes_in_turkish", nothing_changes, .initial_state = &turkish},
        {"nothing_changes_in_pashto", nothing_changes, .initial_state = &pashto},
    };
    return cmocka_run_group_tests(tests, set_the_scene, NULL);
}
