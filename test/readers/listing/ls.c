/* `tilecache ls` on a producer's cache. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "readers/listing/support/fixture.h"
#include "tool/support/tool.h"

static const char *cache;

static void set_age(const char *name, const char *age)
{
    shell_output(format("touch -d '%s ago' '%s/kernel_lib.so'", age, directory_named(cache, name)));
}

/* Three entries, whose order by age is not their order by name. */
static int prepare_cache(void **state)
{
    (void)state;
    cache = copy_two_entries("tilelang-0.1.16-cython");
    const char *hip = directory_named("test/fixtures/hip/tilelang-cython/cache", "scale");
    copy_tree(hip, format("%s/%s", cache, basename(hip)));
    write_text(format("%s/best_config.json", directory_named(cache, "affine")),
               "{\"block_M\": 128, \"policy\": \"square\", \"swizzle\": true, \"tile\": [2, 4]}");
    set_age("saxpy", "10 minutes");
    set_age("affine", "5 hours");
    set_age("scale", "3 days");
    return 0;
}

static const char *names_listed(const char *options)
{
    json_t *rows = json_loads(tool_succeeds("--cache '%s' ls --json %s", cache, options), 0, NULL);
    const char *names = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *name = json_object_get(json_array_get(rows, i), "name");
        names = format("%s%s%s", names, i > 0 ? " " : "", json_string_value(name));
    }
    json_decref(rows);
    return names;
}

static void the_newest_comes_first(void **state)
{
    (void)state;
    assert_string_equal(names_listed(""), "saxpy affine scale");
    const char *table = tool_succeeds("--cache '%s' ls", cache);
    assert_contains(table, "NAME  ", "  ID  ", "  KEY  ", "  TARGET  ", "  AGE  ", "  CONFIG  ");
    assert_contains(strstr(table, "saxpy"), " 10m ");
    assert_contains(strstr(table, "affine"), " 5h ", "\"block_M\":128", "X: f16[m, 64], alpha");
    assert_contains(strstr(table, "scale"), " 3d ", "gfx90a");
}

static void names_that_a_person_chose_come_before(void **state)
{
    (void)state;
    tool_succeeds("import '%s' --name z", directory_named(cache, "saxpy"));
    tool_succeeds("import '%s' --name y", directory_named(cache, "affine"));
    const char *json = tool_succeeds("--cache '%s:%s' ls --json", current_cache(), cache);
    assert_string_equal(json_at(json, "0.name"), "y");
    assert_string_equal(json_at(json, "1.name"), "z");
    assert_string_equal(json_at(json, "2.name"), "saxpy");
}

static void filters_pick_entries(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--name ffin", "affine"},
        {"--signature 'f16[m,64]'", "affine scale"},
        {"--signature 'f16[m, 64]' --signature bf16", "affine"},
        {"--target gfx", "scale"},
        {"--config block_M=128", "affine"},
        {"--config block_M=12", ""},
        {"--config block=128", ""},
        {"--config policy=square --config swizzle=True --config 'tile=[2,4]'", "affine"},
        {"--config swizzle=false", ""},
        {"--newer 1h", "saxpy"},
        {"--older 1h --newer 2d", "affine"},
        {"--older 1w", ""},
        {"--source __global__", "affine scale"},
        {"--source __global__ --source Bias", "affine"},
        {"saxpy --source __global__", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(format("%s: %s", cases[i][0], names_listed(cases[i][0])),
                            format("%s: %s", cases[i][0], cases[i][1]));
    }
    struct outcome outcome = tool_outcome("--cache '%s' ls --name nothing", cache);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, "none of the 3");
}

static void a_source_in_two_files_is_searched_and_imported_whole(void **state)
{
    (void)state;
    const char *entry = directory_named(copy_two_entries("tilelang-0.1.9-cython"), "affine");
    const char *device = format("%s/device_kernel.cu", entry);
    replace_in_file(device, "alpha", "only_on_the_device");
    const char *whole = format("%s%s", read_file(device, NULL),
                               read_file(format("%s/host_kernel.cu", entry), NULL));
    assert_contains(tool_succeeds("--cache '%s' ls --source only_on_the --source 'call('", entry),
                    "affine");
    assert_string_equal(tool_succeeds("--cache '%s' show affine --source", entry), whole);
    tool_succeeds("import '%s'", entry);
    assert_string_equal(tool_succeeds("show affine --source"), whole);
}

static void malformed_filters_are_wrong_usage(void **state)
{
    (void)state;
    assert_contains(tool_is_misused("ls --config block_M"), "KEY=VALUE");
    static const char *const ages[] = {"5", "h", "''", "1.5h", "2days", "99999999999999999w"};
    for (size_t i = 0; i < COUNT_OF(ages); i++) {
        assert_contains(tool_is_misused("ls --newer %s", ages[i]), "such as 2d");
    }
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += *text == '\n';
    }
    return count;
}

static void skipped_directories_do_not_drown_the_listing(void **state)
{
    (void)state;
    const char *littered = copy_two_entries("tilelang-0.1.16-cython");
    write_text(format("%s/%064d/other.bin", littered, 99), "");
    assert_string_equal(tool_outcome("--cache '%s' ls", littered).err,
                        "tilecache: skipped 1 directory; --skipped gives each with its reason\n");

    for (int i = 0; i < 20; i++) {
        write_text(format("%s/%064d/device_kernel.cu", littered, i), "void half_kernel();");
    }
    struct outcome outcome = tool_outcome("--cache '%s' ls", littered);
    assert_int_equal(outcome.status, 0);
    assert_int_equal(count_lines(outcome.out), 3);
    assert_int_equal(count_lines(outcome.err), 4);
    assert_contains(outcome.err, "it has no library", "skipped 18 more directories");
    assert_int_equal(count_lines(tool_outcome("--cache '%s' ls --skipped", littered).err), 21);
}

static const char *list_on_terminal(unsigned short width)
{
    enum { CAPACITY = 4096 };
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0) {
        skip_because("there are no pseudo-terminals");
    }
    assert_int_equal(unlockpt(terminal), 0);
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = width}), 0);
    tool_succeeds("--cache '%s' ls >'%s'", cache, ptsname(terminal));
    char *screen = scratch_memory(CAPACITY);
    size_t length = 0;
    while (length + 1 < CAPACITY && read(terminal, &screen[length], 1) == 1) {
        length += screen[length] != '\r';
    }
    close(terminal);
    return screen;
}

static void long_signatures_fold_on_a_narrow_terminal(void **state)
{
    (void)state;
    const char *screen = list_on_terminal(72);
    assert_contains(screen, "\n    {\"block_M\":128,",
                    "\n    X: f16[m, 64], alpha: f32, Bias: bf16[64], offset: i32,\n"
                    "    Y: f32[m, 64]\nscale ");
    for (const char *line = screen; *line != '\0'; line = strchr(line, '\n') + 1) {
        assert_in_range(strcspn(line, "\n"), 1, 72);
    }
    assert_int_equal(count_lines(list_on_terminal(250)), 4);
}

static void a_refused_entry_is_marked(void **state)
{
    (void)state;
    const char *refused = directory_named(copy_fixture("extras"), "by_cutedsl");
    assert_contains(tool_succeeds("--cache '%s' ls", refused), "  REFUSED  ", " yes ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tool_test(the_newest_comes_first),
        tool_test(names_that_a_person_chose_come_before),
        tool_test(filters_pick_entries),
        tool_test(a_source_in_two_files_is_searched_and_imported_whole),
        tool_test(malformed_filters_are_wrong_usage),
        tool_test(skipped_directories_do_not_drown_the_listing),
        tool_test(long_signatures_fold_on_a_narrow_terminal),
        cmocka_unit_test(a_refused_entry_is_marked),
    };
    return cmocka_run_group_tests(tests, prepare_cache, NULL);
}
