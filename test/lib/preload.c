/* After tc_preload no dispatch has to load, whatever else in the cache is wrong. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"

enum { MANY = 24 };

static atomic_int threads_asked_for;
static atomic_int threads_open_to_signals;
static atomic_int threads_joined;
static bool threads_are_refused;

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __real_pthread_join(pthread_t, void **);
int __wrap_pthread_join(pthread_t, void **);
int __wrap_sched_getaffinity(pid_t, size_t, cpu_set_t *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *context)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    threads_asked_for++;
    threads_open_to_signals += !sigismember(&blocked, SIGINT);
    return threads_are_refused ? EAGAIN : __real_pthread_create(thread, attributes, run, context);
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    threads_joined++;
    return __real_pthread_join(thread, result);
}

/* Four cores, whatever the machine has. */
int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores)
{
    (void)process;
    CPU_ZERO_S(size, cores);
    for (size_t core = 0; core < 4; core++) {
        CPU_SET_S(core, size, cores);
    }
    return 0;
}

static tc_cache *prepared_only(const char *path)
{
    return view_with(path, TC_OPEN_PREPARED_ONLY, NULL, NULL);
}

static tc_call with_args(const char *name, const char *args)
{
    struct call call = call_of(args);
    return (tc_call){name, call.args, call.count};
}

static void assert_not_prepared(tc_cache *cache, const char *name, const char *args)
{
    assert_refused(dispatch(cache, name, args), TC_ERROR_NOT_PREPARED, "tc_preload");
}

static void a_list_of_calls_loads_only_what_they_choose(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[1], out y: f32[1]", "sm_90");
    add_gpu_probe(path, "k", 2, "x: f32[2], out y: f32[2]", "sm_90");
    add_probe(path, "k", 3, "x: f32[3], out y: f32[3]");
    tc_cache *cache = prepared_only(path);
    assert_not_prepared(cache, "k", "f32[1] cuda 1, f32[1] cuda 1");

    const tc_call calls[] = {with_args("k", "f32[1] null cuda 1, none"),
                             with_args("k", "f32[3], none")};
    assert_ok(tc_preload(cache, calls, COUNT_OF(calls), 1));
    assert_runs(dispatch(cache, "k", "f32[1] cuda 1, f32[1] cuda 1"), 1);
    assert_runs(dispatch(cache, "k", "f32[3], f32[3]"), 3);
    assert_not_prepared(cache, "k", "f32[2] cuda 1, f32[2] cuda 1");
    assert_not_prepared(cache, "k", "f32[1] cuda 0, f32[1] cuda 0");
    assert_error(tc_preload(cache, calls, 1, 0), TC_ERROR_ARGUMENT, "calls[0]", "device 1");
}

static void without_tensors_the_given_device_counts(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[4]", "sm_90");
    add_probe(path, "k", 2, "x: f32[4]");
    tc_cache *cache = prepared_only(path);
    const tc_call call = with_args("k", "pointer");
    fake_set_context(fake_primary_context(0));
    assert_ok(tc_preload(cache, &call, 1, 1));
    assert_ptr_equal(fake_current_context(), fake_primary_context(0));
    assert_not_prepared(cache, "k", "pointer");
    fake_set_context(fake_primary_context(1));
    assert_runs(dispatch(cache, "k", "pointer"), 1);
    fake_set_context(NULL);

    assert_not_prepared(cache, "k", "f32[4]");
    assert_ok(tc_preload(cache, &call, 1, TC_NO_GPU));
    assert_runs(dispatch(cache, "k", "f32[4]"), 2);
}

static void a_name_loads_every_variant_that_runs_there(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[1]", "sm_90");
    add_gpu_probe(path, "k", 2, "x: f32[1]", "sm_100");
    add_probe(path, "k", 3, "x: f32[3]");
    add_gpu_probe(path, "other", 4, "", "sm_100");
    tc_cache *cache = prepared_only(path);

    long driver_calls = fake_calls(NULL);
    assert_ok(tc_preload(cache, &(tc_call){.name = "k"}, 1, TC_NO_GPU));
    assert_int_equal(fake_calls(NULL), driver_calls);
    assert_runs(dispatch(cache, "k", "f32[3]"), 3);
    assert_not_prepared(cache, "k", "f32[1] cuda 0");

    assert_ok(tc_preload(cache, &(tc_call){.name = "k"}, 1, 0));
    assert_runs(dispatch(cache, "k", "f32[1] cuda 0"), 1);
    assert_error(tc_preload(cache, &(tc_call){.name = "other"}, 1, 0), TC_ERROR_NO_MATCH,
                 "no variant of 'other' runs");
    assert_error(tc_preload(cache, &(tc_call){.name = "k"}, 1, 7), TC_ERROR_ARGUMENT,
                 "no device 7");
}

static void a_whole_cache_is_ready_by_name_and_by_id(void **state)
{
    (void)state;
    const char *upper = new_cache();
    const char *lower = new_cache();
    const char *id = format("@%s", add_gpu_probe(upper, "a", 1, "x: f32[n]", "sm_90"));
    add_probe(lower, "a", 2, "x: f32[n]");
    flip_byte(stored_binary(lower, "a"), 100); /* hidden, and so never read */
    add_probe(lower, "b", 3, "");
    add_gpu_probe(lower, "elsewhere", 4, "", "sm_100");
    tc_cache *cache = prepared_only(format("%s:%s", upper, lower));
    assert_not_prepared(cache, id, "f32[4] cuda 0");

    assert_ok(tc_preload(cache, NULL, 0, 0));
    assert_runs(dispatch(cache, "a", "f32[4] cuda 0"), 1);
    assert_runs(dispatch(cache, id, "f32[4] cuda 0"), 1);
    assert_not_prepared(cache, id, "f32[4] cuda 1");
    assert_runs(dispatch(cache, "b", ""), 3);
}

struct log {
    pthread_t caller;
    int loads;
    int warnings;
    atomic_int strays;
};

static void count_message(tc_log_level level, const char *message, void *context)
{
    struct log *log = context;
    log->strays += !pthread_equal(pthread_self(), log->caller);
    log->loads += strncmp(message, "loaded", strlen("loaded")) == 0;
    log->warnings += level == TC_LOG_WARNING;
}

/* Of many names, every fourth from the second on is damaged. */
static void preload_many(bool as_list)
{
    const char *path = new_cache();
    tc_call calls[MANY];
    int tags[MANY];
    for (int i = 0; i < MANY; i++) {
        calls[i] = (tc_call){.name = format("k%d", i)};
        tags[i] = fresh_tag();
        add_gpu_probe(path, calls[i].name, tags[i], "x: f32[n]", "sm_90");
        if (i % 4 == 1) {
            flip_byte(stored_binary(path, calls[i].name), 100);
        }
    }
    struct log log = {.caller = pthread_self()};
    tc_options options = {sizeof options, TC_OPEN_PREPARED_ONLY, .log = count_message,
                          .log_context = &log};
    tc_cache *cache;
    assert_ok(tc_open_cache(path, &options, &cache));
    threads_asked_for = threads_joined = 0;

    assert_error(tc_preload(cache, as_list ? calls : NULL, as_list ? MANY : 0, 0), TC_ERROR_CORRUPT,
                 "6 failures", as_list ? "'k1'" : "'k", "is corrupt");
    assert_int_equal(log.loads, 18);
    assert_int_equal(log.warnings, 6);
    assert_int_equal(log.strays, 0);
    assert_in_range(threads_asked_for, 1, 4);
    assert_int_equal(threads_joined, threads_are_refused ? 0 : threads_asked_for);
    assert_int_equal(threads_open_to_signals, 0);
    for (int i = 0; i < MANY; i += 2) {
        assert_runs(dispatch(cache, calls[i].name, "f32[4] cuda 0"), tags[i]);
    }
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
    tc_close_cache(cache);
}

static void threads_go_on_past_failures_and_log_on_the_callers(void **state)
{
    (void)state;
    preload_many(true);
    preload_many(false);
}

static void it_works_alone_if_it_gets_no_threads(void **state)
{
    (void)state;
    threads_are_refused = true;
    preload_many(true);
    threads_are_refused = false;
}

static void cubins_are_loaded_too(void **state)
{
    (void)state;
    const char *path = new_cache();
    for (int i = 0; i < MANY; i++) {
        tc_kernel_file file = {.path = stand_in_cubin("sm_90", "k(8)"),
                               .signature = format("x: f32[%d]", i + 1),
                               .launch = "k<<<1, 1>>>(x)"};
        publish_file(path, "k", TC_WRITE_APPEND, file);
    }
    tc_cache *cache = prepared_only(path);
    long loads = fake_calls("cuModuleLoadData");
    assert_ok(tc_preload(cache, NULL, 0, 1));
    assert_int_equal(fake_calls("cuModuleLoadData") - loads, MANY);
    assert_ok(dispatch(cache, "k", "f32[7] cuda 1"));
}

static void a_damaged_name_does_not_stop_a_whole_cache(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "damaged", 1, "");
    truncate_file(find_file(format("%s/names/*/1.json", path)), 10);
    add_probe(path, "sound", 2, "");
    tc_cache *cache = prepared_only(path);
    assert_error(tc_preload(cache, NULL, 0, TC_NO_GPU), TC_ERROR_CORRUPT, "1 failure", "1.json");
    assert_runs(dispatch(cache, "sound", ""), 2);
}

static void bad_calls_are_refused_by_their_place(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n]");
    tc_cache *cache = prepared_only(path);
    const tc_call calls[] = {{.name = "unknown"},
                             {.name = NULL},
                             {.name = "k", .nargs = 1},
                             with_args("k", "u8[4]"),
                             with_args("k", "f32[4]")};
    assert_ok(tc_preload(cache, calls, 0, 0));
    assert_not_prepared(cache, "k", "f32[4]");
    assert_error(tc_preload(cache, calls, 5, 0), TC_ERROR_NO_MATCH, "4 failures", "calls[0]",
                 "'unknown'");
    assert_runs(dispatch(cache, "k", "f32[4]"), 1);
    assert_error(tc_preload(cache, calls + 1, 1, 0), TC_ERROR_ARGUMENT, "name is NULL");
    assert_error(tc_preload(cache, calls + 2, 1, 0), TC_ERROR_ARGUMENT, "nargs is 1");
    assert_error(tc_preload(cache, calls + 3, 1, 0), TC_ERROR_NO_MATCH, "dtype u8");
    assert_error(tc_preload(NULL, NULL, 0, 0), TC_ERROR_ARGUMENT, "cache");
    assert_error(tc_preload(cache, NULL, 2, 0), TC_ERROR_ARGUMENT, "count is 2");
    assert_error(tc_preload(cache, NULL, 0, -2), TC_ERROR_ARGUMENT, "device -2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_calls_loads_only_what_they_choose),
        cmocka_unit_test(without_tensors_the_given_device_counts),
        cmocka_unit_test(a_name_loads_every_variant_that_runs_there),
        cmocka_unit_test(a_whole_cache_is_ready_by_name_and_by_id),
        cmocka_unit_test(threads_go_on_past_failures_and_log_on_the_callers),
        cmocka_unit_test(it_works_alone_if_it_gets_no_threads),
        cmocka_unit_test(cubins_are_loaded_too),
        cmocka_unit_test(a_damaged_name_does_not_stop_a_whole_cache),
        cmocka_unit_test(bad_calls_are_refused_by_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
