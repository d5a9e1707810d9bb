/* Caches as servers meet them: read-only, someone else's, on a mount that forbids code, or full. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tilecache/sequence.h>

#include "lib/harness/harness.h"
#include "support/bundles.h"

#define VECTOR "x: f32[n]"

enum { CANNOT_MOUNT = 77, CANNOT_FILTER = 78, SERVED_TAG = 4 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define DIE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define FORBID(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), DIE

/* From here on, even an attempt to write to any file system kills the process. */
static void forbid_writing(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
#ifdef SYS_mkdir
        FORBID(SYS_mkdir),
        FORBID(SYS_link),
        FORBID(SYS_rename),
        FORBID(SYS_unlink),
#endif
        FORBID(SYS_mkdirat),
        FORBID(SYS_linkat),
        FORBID(SYS_renameat),
        FORBID(SYS_unlinkat),
        FORBID(SYS_utimensat),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_WRONLY | O_RDWR | O_CREAT, 0, 1),
        DIE,
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        _exit(CANNOT_FILTER);
    }
}

static void serve(const char *path)
{
    tc_cache *cache = open_cache(path);
    struct call call = call_of("f32[4] cuda 0");
    const tc_entry *entry;
    assert_int_equal(count_entries(cache, NULL), 1);
    assert_ok(tc_preload(cache, NULL, 0, 0));
    assert_ok(tc_lookup(cache, "k", call.args, call.count, &entry));
    assert_runs(tc_launch(load(entry, 0), call.args, call.count, NULL), SERVED_TAG);
    assert_runs(dispatch(cache, "k", "f32[4] cuda 1"), SERVED_TAG);
    assert_status(dispatch(cache, "absent", ""), TC_ERROR_NO_MATCH);
    assert_ok(tc_refresh(cache, NULL, NULL));

    tc_sequence *sequence;
    assert_ok(tc_new_sequence(cache, &sequence));
    assert_ok(tc_sequence_set(sequence, 0, "k", call.args, call.count));
    assert_runs(tc_sequence_launch(sequence, NULL), SERVED_TAG);
    tc_free_sequence(sequence);
    tc_close_cache(cache);
    assert_ok(verify(path));
}

static void become_a_stranger(void)
{
    drop_privileges();
    unsetenv("HOME");
}

/* The children below call _exit, so that no profiler writes its own file afterwards. */
static void serve_without_writing(void *path)
{
    become_a_stranger();
    forbid_writing();
    serve(path);
    _exit(0);
}

static void try_writing(void *path)
{
    forbid_writing();
    close(open(path, O_WRONLY | O_CLOEXEC));
    _exit(0);
}

static void serve_and_fail_to_publish(void *path)
{
    tc_kernel_file file = {.path = probe_library(2), .signature = ""};
    become_a_stranger();
    serve(path);
    assert_error(try_publish(path, "new", TC_WRITE_NEW, file, NULL), TC_ERROR_IO, path,
                 "Permission denied");
}

static const char *read_only_cache(void)
{
    const char *path = new_cache();
    add_gpu_probe(path, "k", SERVED_TAG, VECTOR, "sm_90");
    shell_output(format("chmod -R a-w '%s'", path));
    return path;
}

static void another_user_can_serve_from_a_read_only_tree(void **state)
{
    (void)state;
    run_in_child(serve_and_fail_to_publish, (void *)read_only_cache());
}

static void a_server_never_even_tries_to_write(void **state)
{
    (void)state;
    int status = wait_for_child(start_child(try_writing, "/dev/null"));
    if (status == CANNOT_FILTER) {
        skip_because("seccomp filters are not available");
    }
    assert_int_equal(status, STATUS_SIGNALLED + SIGSYS);

    const char *path = read_only_cache();
    run_in_child(serve_without_writing, (void *)path);
    run_in_child(serve_without_writing, (void *)pack_signed(view(path)));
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

static bool write_setting(const char *file, const char *text)
{
    int fd = open(format("/proc/self/%s", file), O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

/* In a new user namespace, a process can create files only once it is someone there. */
static bool map_to_root(const char *file, unsigned id)
{
    return write_setting(file, format("0 %u 1", id));
}

/* Mounts are then this child's own, and end with it. */
static void enter_own_namespace(void)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    bool is_private =
        unshare(CLONE_NEWNS) == 0 ||
        (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("setgroups", "deny") &&
         map_to_root("uid_map", user) && map_to_root("gid_map", group));
    if (!is_private || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
        _exit(CANNOT_MOUNT);
    }
}

static void run_mounting_child(void (*body)(void *directory), const char *directory)
{
    int status = wait_for_child(start_child(body, (void *)directory));
    if (status == CANNOT_MOUNT) {
        skip_because("this process may not make a mount");
    }
    assert_int_equal(status, 0);
}

static void mount_noexec(const char *directory)
{
    enter_own_namespace();
    if (mount(directory, directory, NULL, MS_BIND, NULL) != 0 ||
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

static void a_noexec_mount_is_named_and_respected(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    add_probe(format("%s/cache", directory), "k", ON_NOEXEC_TAG, "");
    run_mounting_child(load_from_noexec, directory);
}

static void a_bundle_is_no_way_round_a_noexec_mount(void **state)
{
    (void)state;
    const char *directory = scratch_directory();
    const char *path = new_cache();
    add_probe(path, "k", ON_NOEXEC_TAG, "");
    copy_file(pack_signed(view(path)), format("%s/cache", directory));
    run_mounting_child(load_from_noexec, directory);
}

enum { KERNELS_IN_BUDGET = 6, BUDGETS_ON_DISK = 8, BUDGETS_PUBLISHED = 10 };

/* Collects only when the disk is full. Returns whether it was. */
static bool replace_or_collect_first(const char *path, int tag, uint64_t budget)
{
    const tc_kernel_file file = {.path = probe_library(tag), .signature = VECTOR};
    tc_status status = try_publish(path, "k", TC_WRITE_REPLACE, file, NULL);
    if (status == TC_OK) {
        return false;
    }
    assert_error(status, TC_ERROR_IO, strerror(ENOSPC));
    assert_ok(verify(path));
    assert_runs(dispatch(view(path), "k", "f32[4]"), tag - 1);

    const tc_gc_options options = {sizeof options, .flags = TC_GC_BY_SIZE, .max_size = budget};
    assert_ok(tc_gc(path, &options, NULL));
    const char *size = shell_output(format("find '%s' -type f -exec cat {} + | wc -c", path));
    assert_in_range(strtoull(size, NULL, 10), 1, budget);
    assert_ok(try_publish(path, "k", TC_WRITE_REPLACE, file, NULL));
    return true;
}

static void outgrow_a_small_disk(void *directory)
{
    const uint64_t budget = KERNELS_IN_BUDGET * file_size(probe_library(0));
    const char *settings = format("size=%zu,mode=755", (size_t)budget * BUDGETS_ON_DISK);
    enter_own_namespace();
    if (mount("tmpfs", directory, "tmpfs", 0, settings) != 0) {
        _exit(CANNOT_MOUNT);
    }
    const char *path = format("%s/cache", (const char *)directory);
    const int steady_tag = fresh_tag();
    add_probe(path, "steady", steady_tag, VECTOR);
    add_probe(path, "k", 0, VECTOR);
    tc_cache *reader = view(path);

    int fillings = 0;
    for (int tag = 1; tag <= BUDGETS_PUBLISHED * KERNELS_IN_BUDGET; tag++) {
        assert_runs(dispatch(reader, "k", "f32[4]"), 0);
        fillings += replace_or_collect_first(path, tag, budget);
    }
    assert_true(fillings > 0);
    assert_runs(dispatch(reader, "k", "f32[4]"), 0);
    assert_runs(dispatch(reader, "steady", "f32[4]"), steady_tag);
    assert_ok(tc_refresh(reader, NULL, NULL));
    assert_runs(dispatch(reader, "k", "f32[4]"), BUDGETS_PUBLISHED * KERNELS_IN_BUDGET);
}

static void a_disk_that_really_fills_harms_no_reader_and_can_be_collected(void **state)
{
    (void)state;
    run_mounting_child(outgrow_a_small_disk, scratch_directory());
}

static void count_evicted(const tc_gc_item *item, void *count)
{
    *(size_t *)count += item->id != NULL;
}

static void evict_on_a_full_disk(void *directory)
{
    enter_own_namespace();
    if (mount("tmpfs", directory, "tmpfs", 0, "size=1M,mode=755") != 0) {
        _exit(CANNOT_MOUNT);
    }
    const char *path = format("%s/cache", (const char *)directory);
    const char *log = format("%s/log", (const char *)directory);
    add_probe(path, "one", 1, VECTOR);
    add_probe(path, "two", 2, VECTOR);
    run_shell(format("cat /dev/zero >'%s'", log));

    size_t evicted = 0;
    tc_gc_result sizes;
    const tc_gc_options options = {sizeof options, TC_GC_BY_AGE | TC_GC_EVICT,
                                   .visit = count_evicted, .context = &evicted};
    assert_error(tc_gc(path, &options, &sizes), TC_ERROR_IO, strerror(ENOSPC), "free a few");
    assert_int_equal(evicted, 0);
    assert_int_equal(sizes.size_after, sizes.size_before);
    assert_int_equal(count_entries(view(path), NULL), 2);

    assert_int_equal(unlink(log), 0);
    assert_ok(tc_gc(path, &options, &sizes));
    assert_int_equal(evicted, 2);
    assert_int_equal(count_entries(view(path), NULL), 0);
}

static void gc_on_a_full_disk_reports_only_what_it_did(void **state)
{
    (void)state;
    run_mounting_child(evict_on_a_full_disk, scratch_directory());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_user_can_serve_from_a_read_only_tree),
        cmocka_unit_test(a_server_never_even_tries_to_write),
        cmocka_unit_test(reading_writes_nothing_even_where_it_could),
        cmocka_unit_test(a_noexec_mount_is_named_and_respected),
        cmocka_unit_test(a_bundle_is_no_way_round_a_noexec_mount),
        cmocka_unit_test(a_disk_that_really_fills_harms_no_reader_and_can_be_collected),
        cmocka_unit_test(gc_on_a_full_disk_reports_only_what_it_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
