/* Writers that race, on a disk that misbehaves as shared ones do, lose nothing. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "robustness/faults/support/system_calls.h"

enum { WRITER_COUNT = 32, ENTRIES_PER_WRITER = 3, MAX_ATTEMPTS = 100, THREAD_COUNT = 8 };
enum { LOST_THE_NAME = 3, REPLACEMENTS = 100 };

struct writer {
    const char *path;
    const char *library;
    int number;
    tc_status status;
};

/* Children block on this pipe, so that closing it starts them all together. */
static int starting_gate[2];

static void await_start(void)
{
    char unused;
    close(starting_gate[1]);
    assert_int_equal(read(starting_gate[0], &unused, 1), 0);
}

static void race_processes(const char *path, void (*body)(void *writer), int statuses[WRITER_COUNT])
{
    pid_t children[WRITER_COUNT];
    assert_int_equal(pipe(starting_gate), 0);
    for (int i = 0; i < WRITER_COUNT; i++) {
        struct writer writer = {path, probe_library(i), .number = i};
        children[i] = start_child(body, &writer);
    }
    close(starting_gate[0]);
    close(starting_gate[1]);
    for (int i = 0; i < WRITER_COUNT; i++) {
        statuses[i] = wait_for_child(children[i]);
    }
}

static struct fault misbehave(const struct system_call *call)
{
    static const int errors[] = {EBUSY, ESTALE, ENOENT};
    sched_yield();
    if (call->from && one_in(8)) {
        return (struct fault){errors[random_below(COUNT_OF(errors))], .takes_effect = one_in(2)};
    }
    if (call->path && one_in(100)) {
        return (struct fault){.error = errors[random_below(COUNT_OF(errors))]};
    }
    return (struct fault){0};
}

static void append_through_faults(void *context)
{
    const struct writer *writer = context;
    await_start();
    random_seed((uint64_t)writer->number);
    inject_faults(misbehave);
    for (int i = 0; i < ENTRIES_PER_WRITER; i++) {
        int size = writer->number * ENTRIES_PER_WRITER + i;
        tc_kernel_file file = {.path = writer->library, .signature = format("x: f32[%d]", size)};
        tc_status status = TC_ERROR_IO;
        for (int attempt = 0; status != TC_OK && attempt < MAX_ATTEMPTS; attempt++) {
            status = try_publish(writer->path, "k", TC_WRITE_APPEND, file, NULL);
        }
        assert_ok(status);
    }
}

static void every_acknowledged_entry_is_there(void **state)
{
    (void)state;
    const char *path = new_cache();
    int statuses[WRITER_COUNT];
    race_processes(path, append_through_faults, statuses);
    for (int i = 0; i < WRITER_COUNT; i++) {
        assert_int_equal(statuses[i], 0);
    }
    tc_cache *cache = view(path);
    assert_int_equal(count_entries(cache, "k"), WRITER_COUNT * ENTRIES_PER_WRITER);
    for (int size = 0; size < WRITER_COUNT * ENTRIES_PER_WRITER; size++) {
        assert_runs(dispatch(cache, "k", format("f32[%d]", size)), size / ENTRIES_PER_WRITER);
    }
    assert_ok(verify(path));
}

static void claim_the_name(void *context)
{
    const struct writer *writer = context;
    await_start();
    inject_faults(only_yield);
    tc_kernel_file file = {.path = writer->library, .signature = ""};
    tc_status status = try_publish(writer->path, "k", TC_WRITE_NEW, file, NULL);
    if (status == TC_ERROR_NAME_IN_USE) {
        _exit(LOST_THE_NAME);
    }
    assert_ok(status);
}

static void exactly_one_writer_gets_a_new_name(void **state)
{
    (void)state;
    const char *path = new_cache();
    int statuses[WRITER_COUNT];
    race_processes(path, claim_the_name, statuses);
    int winners = 0;
    for (int i = 0; i < WRITER_COUNT; i++) {
        if (statuses[i] != LOST_THE_NAME) {
            assert_int_equal(statuses[i], 0);
            assert_runs(dispatch(view(path), "k", ""), i);
            winners++;
        }
    }
    assert_int_equal(winners, 1);
    assert_int_equal(count_entries(view(path), "k"), 1);
}

static void keep_replacing_a_pair(void *path)
{
    inject_faults(only_yield);
    for (int tag = 1; tag <= REPLACEMENTS; tag++) {
        tc_kernel_file file = {sizeof file, .path = probe_library(tag), .signature = "x: f32[n]"};
        tc_change *change = begin_change(path, "k", TC_WRITE_REPLACE);
        assert_ok(tc_change_add_file(change, &file, NULL));
        file.signature = "x: f16[n]";
        assert_ok(tc_change_add_file(change, &file, NULL));
        commit(change);
    }
}

static void a_reader_sees_whole_revisions_in_order(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 0, "x: f32[n]");
    add_probe(path, "k", 0, "x: f16[n]");
    pid_t writer = start_child(keep_replacing_a_pair, (void *)path);
    int latest = 0;
    for (int round = 0; round < 20 * REPLACEMENTS && latest < REPLACEMENTS; round++) {
        tc_cache *cache = open_cache(path);
        assert_ok(dispatch(cache, "k", "f32[4]"));
        assert_true(probe.tag >= latest);
        latest = probe.tag;
        assert_runs(dispatch(cache, "k", "f16[4]"), latest);
        tc_close_cache(cache);
    }
    assert_int_equal(wait_for_child(writer), 0);
}

static void *append_from_thread(void *context)
{
    struct writer *writer = context;
    tc_kernel_file file = {.path = writer->library, .signature = ""};
    writer->status = try_publish(writer->path, "k", TC_WRITE_APPEND, file, NULL);
    return NULL;
}

static void threads_can_write_at_once(void **state)
{
    (void)state;
    const char *path = new_cache();
    struct writer writers[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        writers[i] = (struct writer){path, probe_library(i), .number = i};
    }
    inject_faults(only_yield);
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, append_from_thread, &writers[i]), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_ok(writers[i].status);
    }
    inject_faults(NULL);
    assert_int_equal(count_entries(view(path), "k"), THREAD_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_acknowledged_entry_is_there),
        cmocka_unit_test(exactly_one_writer_gets_a_new_name),
        cmocka_unit_test(a_reader_sees_whole_revisions_in_order),
        cmocka_unit_test(threads_can_write_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
