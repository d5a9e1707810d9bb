/* Code that anyone on the machine could have written is not loaded, unless the caller says so. */
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/harness/harness.h"

enum { ANOTHER_USER = 54321 };

static const char *cache_in(const char *directory)
{
    const char *path = format("%s/cache", directory);
    add_probe(path, "k", 1, "");
    return path;
}

static void assert_untrusted(const char *path, const char *culprit)
{
    assert_ok(lookup(view(path), "k", "", NULL));
    assert_refused(dispatch(view(path), "k", ""), TC_ERROR_UNTRUSTED, culprit,
                   "TC_OPEN_TRUST_WORLD_WRITABLE");
    assert_runs(dispatch(view_with(path, TC_OPEN_TRUST_WORLD_WRITABLE, NULL, NULL), "k", ""), 1);
}

static void a_world_writable_binary(void **state)
{
    (void)state;
    const char *path = cache_in(scratch_directory());
    const char *binary = stored_binary(path, "k");
    assert_int_equal(chmod(binary, 0666), 0);
    assert_untrusted(path, binary);
}

static void a_world_writable_cache(void **state)
{
    (void)state;
    const char *path = cache_in(scratch_directory());
    assert_int_equal(chmod(path, 0777), 0);
    assert_untrusted(path, format("%s is writable by everyone", path));
}

static void a_world_writable_parent(void **state)
{
    (void)state;
    const char *parent = scratch_directory();
    assert_int_equal(chmod(parent, 0777), 0);
    assert_untrusted(cache_in(parent), format("%s is writable by everyone", parent));
}

static void a_link_to_a_world_writable_place(void **state)
{
    (void)state;
    const char *path = cache_in(scratch_directory());
    const char *binary = stored_binary(path, "k");
    const char *elsewhere = scratch_directory();
    copy_file(binary, format("%s/k.so", elsewhere));
    assert_int_equal(chmod(elsewhere, 0777), 0);
    assert_int_equal(unlink(binary), 0);
    assert_int_equal(symlink(format("%s/k.so", elsewhere), binary), 0);
    assert_untrusted(path, elsewhere);
}

static void our_own_cache_in_a_sticky_directory_is_trusted(void **state)
{
    (void)state;
    const char *parent = scratch_directory();
    assert_int_equal(chmod(parent, 01777), 0);
    assert_runs(dispatch(view(cache_in(parent)), "k", ""), 1);
}

static void a_strangers_cache_in_a_sticky_directory(void **state)
{
    (void)state;
    const char *parent = scratch_directory();
    const char *path = cache_in(parent);
    if (chown(path, ANOTHER_USER, ANOTHER_USER) != 0) {
        skip_because("only root can give a directory away");
    }
    assert_runs(dispatch(view(path), "k", ""), 1);
    assert_int_equal(chmod(parent, 01777), 0);
    assert_untrusted(path, format("user %d", ANOTHER_USER));
}

static void a_cache_written_under_any_umask_is_trusted(void **state)
{
    (void)state;
    const char *path = format("%s/new/parents/cache", scratch_directory());
    const char *library = probe_library(1);
    mode_t previous = umask(0);
    publish(path, "k", library, "");
    umask(previous);
    assert_runs(dispatch(view(path), "k", ""), 1);
    assert_string_equal(shell_output(format("find '%s' -perm -o+w", path)), "");
}

static const char *record_in(const char *path)
{
    return shell_output(format("printf %%s $(grep -rl '\"signature\"' '%s/objects')", path));
}

static void what_decides_which_code_runs_is_checked_too(void **state)
{
    (void)state;
    const char *path = cache_in(scratch_directory());
    const char *const parts[] = {record_in(path),
                                 dirname(format("%s", record_in(path))),
                                 file_of_name(path, "k", "1.json"),
                                 file_of_name(path, "k", "index"),
                                 directory_of_name(path, "k"),
                                 format("%s/names", path)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        shell_output(format("chmod o+w '%s'", parts[i]));
        assert_untrusted(path, format("%s is writable by everyone", parts[i]));
        shell_output(format("chmod o-w '%s'", parts[i]));
    }
    assert_runs(dispatch(view(path), "k", ""), 1);
}

static void an_open_revision_cannot_choose_among_loaded_variants(void **state)
{
    (void)state;
    const char *path = cache_in(scratch_directory());
    make_default(path, "k", chosen_id(view(path), "k", ""));
    const char *other = add_probe(path, "k", 2, "");
    tc_cache *cache = view(path);
    assert_ok(tc_preload(cache, NULL, 0, TC_NO_GPU));
    make_default(path, "k", other);
    assert_int_equal(chmod(file_of_name(path, "k", "4.json"), 0666), 0);
    assert_error(tc_refresh(cache, NULL, NULL), TC_ERROR_UNTRUSTED, "4.json");
    assert_runs(dispatch(cache, "k", ""), 1);
}

static void a_link_that_anyone_could_swap(void **state)
{
    (void)state;
    const char *parent = scratch_directory();
    const char *link = format("%s/current", parent);
    point_link(link, cache_in(scratch_directory()));
    assert_int_equal(chmod(parent, 0777), 0);
    assert_untrusted(link, format("%s is writable by everyone", parent));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_writable_binary),
        cmocka_unit_test(a_world_writable_cache),
        cmocka_unit_test(a_world_writable_parent),
        cmocka_unit_test(a_link_to_a_world_writable_place),
        cmocka_unit_test(our_own_cache_in_a_sticky_directory_is_trusted),
        cmocka_unit_test(a_strangers_cache_in_a_sticky_directory),
        cmocka_unit_test(a_cache_written_under_any_umask_is_trusted),
        cmocka_unit_test(what_decides_which_code_runs_is_checked_too),
        cmocka_unit_test(an_open_revision_cannot_choose_among_loaded_variants),
        cmocka_unit_test(a_link_that_anyone_could_swap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
