/* Caches as servers meet them: read-only, someone else's, or on a mount that forbids code. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"

enum { CANNOT_MOUNT = 77 };

static void serve_without_writing(void *path)
{
    const char *library = probe_library(2);
    drop_privileges();
    unsetenv("HOME");
    tc_cache *cache = view(path);
    assert_int_equal(count_entries(cache, NULL), 1);
    assert_runs(dispatch(cache, "k", "f32[4] cuda 0"), 1);
    assert_ok(verify(path));

    tc_kernel_file file = {.path = library, .signature = ""};
    assert_error(try_publish(path, "new", TC_WRITE_NEW, file, NULL), TC_ERROR_IO, path,
                 "Permission denied");
}

static void another_user_can_serve_from_a_read_only_tree(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[n]", "sm_90");
    shell_output(format("chmod -R a-w '%s'", path));
    run_in_child(serve_without_writing, (void *)path);
}

static void reading_writes_nothing_even_where_it_could(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *id = add_probe(path, "k", 1, "");
    const char *before = snapshot_tree(path);
    tc_cache *cache = open_cache(path);
    assert_runs(dispatch(cache, "k", ""), 1);
    assert_runs(dispatch(cache, format("@%s", id), ""), 1);
    assert_status(dispatch(cache, "absent", ""), TC_ERROR_NO_MATCH);
    assert_int_equal(count_entries(cache, NULL), 1);
    assert_ok(verify(path));
    tc_close_cache(cache);
    assert_string_equal(snapshot_tree(path), before);
}

/* The mount is in a namespace of this child's own, and ends with it. */
static void mount_noexec(const char *directory)
{
    if (unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
        _exit(CANNOT_MOUNT);
    }
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount(directory, directory, NULL, MS_BIND, NULL) != 0 ||
        mount(NULL, directory, NULL, MS_REMOUNT | MS_BIND | MS_NOEXEC, NULL) != 0) {
        _exit(CANNOT_MOUNT);
    }
}

enum { ON_NOEXEC_TAG = 3 };

static void load_from_noexec(void *directory)
{
    const char *path = format("%s/cache", (const char *)directory);
    mount_noexec(directory);
    assert_ok(lookup(view(path), "k", "", NULL));
    assert_refused(dispatch(view(path), "k", ""), TC_ERROR_UNSUPPORTED,
                   format("%s is mounted noexec", (const char *)directory),
                   "TC_OPEN_COPY_IF_NOEXEC");
    assert_runs(dispatch(view_with(path, TC_OPEN_COPY_IF_NOEXEC, NULL, NULL), "k", ""),
                ON_NOEXEC_TAG);
}

static void assert_noexec_is_respected(const char *directory)
{
    int status = wait_for_child(start_child(load_from_noexec, (void *)directory));
    if (status == CANNOT_MOUNT) {
        skip_because("this process may not make a mount");
    }
    assert_int_equal(status, 0);
}

static void a_noexec_mount_is_named_and_respected(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    add_probe(format("%s/cache", directory), "k", ON_NOEXEC_TAG, "");
    assert_noexec_is_respected(directory);
}

static void a_bundle_is_no_way_round_a_noexec_mount(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    const char *path = new_cache();
    add_probe(path, "k", ON_NOEXEC_TAG, "");
    copy_file(pack_signed(view(path)), format("%s/cache", directory));
    assert_noexec_is_respected(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_user_can_serve_from_a_read_only_tree),
        cmocka_unit_test(reading_writes_nothing_even_where_it_could),
        cmocka_unit_test(a_noexec_mount_is_named_and_respected),
        cmocka_unit_test(a_bundle_is_no_way_round_a_noexec_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
