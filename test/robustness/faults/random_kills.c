/*
 * 32 writers append to shared names beside a collector, and are killed at random. Nothing that was
 * acknowledged is lost. The seed fixes who dies at which call, but not how they interleave.
 */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "lib/harness/harness.h"
#include "robustness/faults/support/system_calls.h"

enum { WRITER_COUNT = 32, KILL_COUNT = 1000, NAME_COUNT = 32, LIBRARY_COUNT = 4, SEED = 1 };

/* A life is about as long as a publication or two, so that kills fall in every part of one. */
enum { MAX_CALLS_PER_LIFE = 400, MAX_ENTRIES = 16 * KILL_COUNT };

struct ledger {
    atomic_int next_entry;
    atomic_bool is_acknowledged[MAX_ENTRIES];
};

static struct ledger *ledger;
static const char *path;
static const char *libraries[LIBRARY_COUNT];
static size_t calls_left;

static const char *name_of(int entry)
{
    return format("k%d", entry % NAME_COUNT);
}

static int tag_of(int entry)
{
    return entry / NAME_COUNT % LIBRARY_COUNT;
}

static struct fault die_when_due(const struct system_call *call)
{
    if (calls_left-- == 0) {
        raise(SIGKILL);
    }
    return call->writes ? only_yield(call) : (struct fault){0};
}

static void write_until_killed(void *context)
{
    (void)context;
    inject_faults(die_when_due);
    for (;;) {
        int entry = ledger->next_entry++;
        assert_true(entry < MAX_ENTRIES);
        publish(path, name_of(entry), libraries[tag_of(entry)], format("x: f32[%d]", entry));
        ledger->is_acknowledged[entry] = true;
    }
}

static pid_t start_writer(void)
{
    calls_left = random_below(MAX_CALLS_PER_LIFE);
    return start_child(write_until_killed, NULL);
}

static void collect(void)
{
    tc_gc_options options = TC_GC_OPTIONS_INIT;
    options.flags = TC_GC_BY_AGE;
    assert_ok(tc_gc(path, &options, NULL));
}

static void kill_writers(void)
{
    int started = 0;
    for (; started < WRITER_COUNT; started++) {
        start_writer();
    }
    for (int killed = 1; killed <= KILL_COUNT; killed++) {
        int status;
        assert_true(wait(&status) > 0);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        if (started < KILL_COUNT) {
            start_writer();
            started++;
        }
        if (killed % (KILL_COUNT / 10) == 0) {
            collect();
        }
    }
}

static void no_acknowledged_entry_is_lost(void **state)
{
    (void)state;
    ledger = shared_memory(sizeof *ledger);
    path = new_cache();
    for (int tag = 0; tag < LIBRARY_COUNT; tag++) {
        libraries[tag] = probe_library(tag);
    }
    random_seed(SEED);
    kill_writers();

    assert_ok(verify(path));
    tc_cache *cache = view(path);
    int acknowledged = 0;
    for (int entry = 0; entry < ledger->next_entry; entry++) {
        if (ledger->is_acknowledged[entry]) {
            assert_runs(dispatch(cache, name_of(entry), format("f32[%d]", entry)), tag_of(entry));
            acknowledged++;
        }
    }
    int unacknowledged = (int)count_entries(cache, NULL) - acknowledged;
    print_message("figure: %d writers, %d kills: all %d acknowledged entries run; %d kills came "
                  "between a commit and its acknowledgement\n",
                  WRITER_COUNT, KILL_COUNT, acknowledged, unacknowledged);
    assert_true(acknowledged > WRITER_COUNT && unacknowledged > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_acknowledged_entry_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
