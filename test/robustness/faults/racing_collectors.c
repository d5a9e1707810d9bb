/* A collector that races with others loses nothing that is needed. */
#include "lib/harness/harness.h"
#include "robustness/faults/support/system_calls.h"

#define VECTOR "x: f32[n]"

enum { OLD_TAG = 1, NEW_TAG, FEWEST_STEPS = 20 };
enum { WRITER_COUNT = 8, COLLECTOR_COUNT = 2, ROUNDS = 6 };

static const char *path;
static long step;

static void prepare(void)
{
    path = new_cache();
    add_probe(path, "k", OLD_TAG, VECTOR);
    replace_with_probe(path, "k", NEW_TAG, VECTOR);
}

static void collect(void)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_AGE;
    assert_ok(tc_gc(path, &options, NULL));
}

static void assert_serves(const char *name, int tag)
{
    tc_cache *cache = open_cache(path);
    assert_runs(dispatch(cache, name, "f32[4]"), tag);
    tc_close_cache(cache);
}

/* Another collection leaves the current record and binary, in their places, and no more. */
static void assert_recovers(int tag)
{
    assert_serves("k", tag);
    collect();
    assert_ok(verify(path));
    const char **objects = find_files(format("%s/objects/*/*", path));
    assert_true(objects[0] && objects[1] && !objects[2]);
    assert_null(find_files(format("%s/objects/*/*.aside*", path))[0]);
}

static int expected_tag;

static void publish_old_code(void)
{
    replace_with_probe(path, "k", OLD_TAG, VECTOR);
    expected_tag = OLD_TAG;
}

static void roll_back(void)
{
    tc_status status = tc_rollback(path, "k", 1, NULL);
    assert_true(status == TC_OK || status == TC_ERROR_NO_MATCH);
    expected_tag = status == TC_OK ? OLD_TAG : NEW_TAG;
}

static void roll_back_and_collect(void)
{
    roll_back();
    collect();
}

static void (*intruder)(void);
static long steps_left;

static struct fault intrude_when_due(const struct system_call *call)
{
    if (call->path && --steps_left == 0) {
        intruder();
    }
    return (struct fault){0};
}

/* Runs the whole of `inner` before each call of `outer` that takes a path, in turn. */
static void interleave(void (*outer)(void), void (*inner)(void))
{
    intruder = inner;
    steps_left = 0;
    for (step = 1; steps_left <= 0; step++) {
        prepare();
        expected_tag = NEW_TAG;
        steps_left = step;
        inject_faults(intrude_when_due);
        outer();
        inject_faults(NULL);
        assert_recovers(expected_tag);
    }
    assert_true(step > FEWEST_STEPS);
}

static void a_writer_at_any_step_of_a_collector(void **state)
{
    (void)state;
    interleave(collect, publish_old_code);
    interleave(collect, roll_back_and_collect);
}

static void a_collector_at_any_step_of_a_writer(void **state)
{
    (void)state;
    interleave(publish_old_code, collect);
    interleave(roll_back, collect);
}

/* The writers share their binaries, so one's garbage is what another is about to need. */
static void write_and_read(void *number)
{
    const char *name = format("writer%d", *(const int *)number);
    inject_faults(only_yield);
    for (int round = 0; round < ROUNDS; round++) {
        int tag = (round + *(const int *)number) % (2 * WRITER_COUNT);
        replace_with_probe(path, name, tag, VECTOR);
        assert_serves(name, tag);
        assert_serves("k", NEW_TAG);
        add_probe(path, "shared", tag % 2, format("x: f32[%d, %d]", *(const int *)number, round));
    }
}

static void collect_until_told(void *stop_file)
{
    inject_faults(only_yield);
    while (!file_exists(stop_file)) {
        collect();
    }
}

static void collectors_beside_writers_and_readers(void **state)
{
    (void)state;
    pid_t collectors[COLLECTOR_COUNT];
    pid_t writers[WRITER_COUNT];
    char *stop_file = format("%s", scratch_path("stop"));
    int failures = 0;
    prepare();
    for (int tag = 0; tag < 2 * WRITER_COUNT; tag++) {
        probe_library(tag);
    }
    for (int i = 0; i < COLLECTOR_COUNT; i++) {
        collectors[i] = start_child(collect_until_told, stop_file);
    }
    for (int i = 0; i < WRITER_COUNT; i++) {
        writers[i] = start_child(write_and_read, &i);
    }
    for (int i = 0; i < WRITER_COUNT; i++) {
        failures += wait_for_child(writers[i]) != 0;
    }
    write_text(stop_file, "");
    for (int i = 0; i < COLLECTOR_COUNT; i++) {
        failures += wait_for_child(collectors[i]) != 0;
    }
    assert_int_equal(failures, 0);
    assert_ok(verify(path));
    assert_int_equal(count_entries(view(path), "shared"), WRITER_COUNT * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_at_any_step_of_a_collector),
        cmocka_unit_test(a_collector_at_any_step_of_a_writer),
        cmocka_unit_test(collectors_beside_writers_and_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
