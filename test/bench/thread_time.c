/*
 * Warm dispatches of a host kernel among 1,000 variants, on one thread and on eight. Eight
 * processes, which can write nothing in common, show how far the machine itself scales.
 * Usage: thread_time CACHE. It fills the cache, which launch_cost.sh goes on to use.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "bench/support/filling.h"
#include "bench/support/samples.h"
#include "support/test.h"

enum { VARIANTS = 1000, THREADS = 8, ROUNDS = 11, DISPATCHES = 1000000, ROWS = 8, COLUMNS = 64 };

#define NAME "matmul_f32"

struct runner {
    struct race *race;
    int core;
    pthread_t thread;
    pid_t process;
    double start;
    double end;
    long mistakes;
};

/* It lies in shared memory. */
struct race {
    tc_cache *cache;
    bool misses;
    pthread_barrier_t start;
    struct runner runners[THREADS];
};

static void run(void *context)
{
    struct runner *runner = context;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)runner->core, &cores);
    long mistakes = sched_setaffinity(0, sizeof cores, &cores) != 0;

    tc_cache *cache = runner->race->cache;
    float data[ROWS * COLUMNS] = {0};
    const int64_t shape[] = {ROWS, COLUMNS};
    tc_tensor input = tc_host_tensor(data, TC_F32, 2, shape);
    tc_tensor output = tc_host_tensor(data, runner->race->misses ? TC_I32 : TC_F32, 2, shape);
    tc_arg args[] = {tc_arg_tensor(&input), tc_arg_tensor(&input), tc_arg_tensor(&output)};
    tc_status expected = runner->race->misses ? TC_ERROR_NO_MATCH : TC_OK;

    mistakes += tc_dispatch(cache, NAME, args, 3, NULL) != expected;
    pthread_barrier_wait(&runner->race->start);
    runner->start = now_ns();
    for (int i = 0; i < DISPATCHES; i++) {
        mistakes += tc_dispatch(cache, NAME, args, 3, NULL) != expected;
    }
    runner->end = now_ns();
    runner->mistakes = mistakes;
}

static void *run_thread(void *runner)
{
    run(runner);
    return NULL;
}

/* From the first runner's start to the last one's end. */
static double millions_a_second(struct race *race, unsigned count, bool as_processes)
{
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    assert_int_equal(pthread_barrier_init(&race->start, &shared, count), 0);
    for (struct runner *runner = race->runners; runner < race->runners + count; runner++) {
        runner->race = race;
        if (as_processes) {
            runner->process = start_child(run, runner);
        } else {
            assert_int_equal(pthread_create(&runner->thread, NULL, run_thread, runner), 0);
        }
    }
    double start = 0;
    double end = 0;
    for (struct runner *runner = race->runners; runner < race->runners + count; runner++) {
        assert_int_equal(
            as_processes ? wait_for_child(runner->process) : pthread_join(runner->thread, NULL), 0);
        assert_int_equal(runner->mistakes, 0);
        start = start == 0 || runner->start < start ? runner->start : start;
        end = runner->end > end ? runner->end : end;
    }
    pthread_barrier_destroy(&race->start);
    return 1e3 * count * DISPATCHES / (end - start);
}

/* Gives each runner a core of its own, and not just a hardware thread. Returns how many got one. */
static int assign_cores(struct race *race)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int count = 0;
    for (int core = 0; core < CPU_SETSIZE && count < THREADS; core++) {
        if (!CPU_ISSET((size_t)core, &allowed)) {
            continue;
        }
        const char *siblings = shell_output(
            format("cat /sys/devices/system/cpu/cpu%d/topology/thread_siblings_list || echo %d",
                   core, core));
        if (strtol(siblings, NULL, 10) == core) {
            race->runners[count++].core = core;
        }
    }
    return count;
}

static void measure(const char *work, tc_cache *cache, bool misses)
{
    struct race *race =
        mmap(NULL, sizeof *race, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(race != MAP_FAILED);
    *race = (struct race){cache, .misses = misses};
    bool has_cores = assign_cores(race) == THREADS;
    print_method(work, "A host kernel, 3 tensors, 1,000 variants");
    for (int round = 0; round < ROUNDS; round++) {
        print_sample(work, "1 thread", millions_a_second(race, 1, false), "million/s");
        if (has_cores) {
            print_sample(work, "8 threads", millions_a_second(race, THREADS, false), "million/s");
            print_sample(work, "8 processes", millions_a_second(race, THREADS, true), "million/s");
        }
    }
    if (!has_cores) {
        print_method(work, "skipped: 8 threads need 8 cores");
    }
    munmap(race, sizeof *race);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: thread_time CACHE\n");
        return 2;
    }
    publish_variants(argv[1], NAME, 1, VARIANTS);
    tc_cache *cache = open_cache(argv[1]);
    measure("Warm tc_dispatch, a hit", cache, false);
    measure("Warm tc_dispatch, a miss", cache, true);
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
