/* What a thread's memory of its lookups costs, and how long a failure stays in it. */
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <tilecache/operator.h>

#include "lib/harness/harness.h"

static char *heap_start;
static time_t fake_seconds;
static _Thread_local long locks;

PROBE_EXPORT int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
PROBE_EXPORT int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){.tv_sec = fake_seconds};
    return 0;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks++;
    return __real_pthread_mutex_lock(mutex);
}

static void a_failed_load_is_remembered_for_a_second(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "");
    flip_byte(stored_binary(path, "k"), 100);
    tc_cache *cache = view(path);
    assert_refused(dispatch(cache, "k", ""), TC_ERROR_CORRUPT, "is corrupt");

    add_probe(path, "k", 1, "");
    assert_refused(dispatch(cache, "k", ""), TC_ERROR_CORRUPT, "is corrupt");
    fake_seconds++;
    assert_runs(dispatch(cache, "k", ""), 1);
}

static void a_load_by_anyone_ends_that_at_once(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[n]", "sm_90");
    flip_byte(stored_binary(path, "k"), 100);
    tc_cache *cache = view(path);
    assert_refused(dispatch(cache, "k", "f32[4] cuda 1"), TC_ERROR_CORRUPT, "is corrupt");

    add_gpu_probe(path, "k", 1, "x: f32[n]", "sm_90");
    load(only_entry(cache, "k"), 1);
    assert_runs(dispatch(cache, "k", "f32[4] cuda 1"), 1);
}

static void a_passing_failure_is_not_remembered(void **state)
{
    (void)state;
    const char *path = new_cache();
    int tag = fresh_tag();
    add_probe(path, "k", tag, "");
    tc_cache *cache = view(path);
    probe.init_result = -1;
    assert_refused(dispatch(cache, "k", ""), TC_ERROR_KERNEL, "init");
    probe.init_result = 0;
    assert_runs(dispatch(cache, "k", ""), tag);
}

struct repetition {
    tc_cache *cache;
    struct call hit;
    struct call miss;
    bool is_right;
    long cold_locks;
    long warm_locks;
};

static bool look_up_and_dispatch(const struct repetition *job)
{
    const tc_entry *entry;
    return tc_lookup(job->cache, "k", job->hit.args, 1, &entry) == TC_OK &&
           tc_lookup(job->cache, "k", job->miss.args, 1, &entry) == TC_ERROR_NO_MATCH &&
           tc_dispatch(job->cache, "k", job->hit.args, 1, NULL) == TC_OK &&
           tc_dispatch(job->cache, "k", job->miss.args, 1, NULL) == TC_ERROR_NO_MATCH;
}

static void protect(char *start, char *end, int protection)
{
    start -= (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(mprotect(start, (size_t)(end - start), protection), 0);
}

/* The library's own variables are among the program's, and the main thread filled the heap. */
static void protect_shared_memory(int protection)
{
    extern char __data_start[];
    extern char _end[];
    protect(heap_start, sbrk(0), protection);
    protect(__data_start, _end, protection);
}

static void *repeat_with_shared_memory_frozen(void *context)
{
    struct repetition *job = context;
    job->is_right = look_up_and_dispatch(job);
    job->cold_locks = locks;
    protect_shared_memory(PROT_READ);
    job->is_right &= look_up_and_dispatch(job);
    protect_shared_memory(PROT_READ | PROT_WRITE);
    job->warm_locks = locks - job->cold_locks;
    return NULL;
}

static void a_repetition_takes_no_lock_and_writes_nothing_shared(void **state)
{
    (void)state;
#ifdef COUNTS_LINES
    skip_because("the counters of lines are shared");
#endif
    if (IS_SANITIZED) {
        skip_because("a sanitizer has a heap of its own");
    }
    const char *path = new_cache();
    publish(path, "k", compile_kernel("int call(void) { return 0; }"), "x: f32[n]");
    struct repetition job = {view(path), .hit = call_of("f32[4]"), .miss = call_of("u8[4]")};
    assert_true(look_up_and_dispatch(&job));

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, repeat_with_shared_memory_frozen, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(job.is_right);
    assert_true(job.cold_locks > 0);
    assert_int_equal(job.warm_locks, 0);
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void it_stays_small_however_many_shapes_pass(void **state)
{
    (void)state;
    if (IS_SANITIZED) {
        skip_because("a sanitizer has a heap of its own");
    }
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n] where n % 2 == 0");
    tc_cache *cache = view(path);
    size_t before = heap_in_use();
    float data[1];
    for (int64_t n = 1; n < 100000; n++) {
        tc_tensor x = tc_host_tensor(data, TC_F32, 1, &n);
        tc_arg arg = tc_arg_tensor(&x);
        assert_status(tc_dispatch(cache, "k", &arg, 1, NULL), n % 2 ? TC_ERROR_NO_MATCH : TC_OK);
    }
    assert_true(heap_in_use() < before + (3 << 20));
}

static void a_new_shape_of_an_only_variant_needs_no_choice(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n] where n <= 8");
    tc_cache *cache = view(path);
    assert_ok(dispatch(cache, "k", "f32[1]"));
    struct call call = call_of("f32[2]");
    locks = 0;
    assert_ok(tc_dispatch(cache, "k", call.args, call.count, NULL));
    assert_int_equal(locks, 0);
    assert_error(dispatch(cache, "k", "f32[9]"), TC_ERROR_NO_MATCH, "n <= 8");
    assert_status(dispatch(cache, "k", "f32[3] strides [2]"), TC_ERROR_LAYOUT);

    replace_with_probe(path, "k", 2, "x: f32[n] where n <= 2");
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_error(dispatch(cache, "k", "f32[4]"), TC_ERROR_NO_MATCH, "n <= 2");
}

static void a_new_shape_needs_no_choice_among_variants_for_other_sizes(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_probe(path, "k", 1, "a: f32, x: f32[4, n] where n == 1");
    add_probe(path, "k", 2, "a: f32, x: f32[4, n] where n >= 2, n <= 8");
    add_probe(path, "k", 3, "a: f32, x: f32[4, n] where n >= 9, n <= 20");
    tc_cache *cache = view(path);
    assert_ok(dispatch(cache, "k", "0.5, f32[4, 5]"));
    assert_ok(dispatch(cache, "k", "0.5, f32[4, 15]"));
    struct call short_call = call_of("0.5, f32[4, 8]");
    struct call long_call = call_of("0.5, f32[4, 9]");
    locks = 0;
    assert_runs(tc_dispatch(cache, "k", short_call.args, short_call.count, NULL), 2);
    assert_runs(tc_dispatch(cache, "k", long_call.args, long_call.count, NULL), 3);
    assert_int_equal(locks, 0);
    assert_runs(dispatch(cache, "k", "0.5, f32[4, 1]"), 1);
    assert_refused(dispatch(cache, "k", "0.5, f32[4, 21]"), TC_ERROR_NO_MATCH, "n <= 20");
}

static const char *random_bounded_signature(void)
{
    static const char *const relations[] = {"==", ">=", "<=", ">=", "<=", "<", "!="};
    static const char *const shapes[] = {"m, n", "m, n", "m, n", "n, m", "m, n + 1"};
    const char *clauses = "m >= 0";
    for (size_t count = 1 + random_below(2); count > 0; count--) {
        clauses = format("%s, %s %s %zu", clauses, one_in(5) ? "m" : "n",
                         relations[random_below(COUNT_OF(relations))], 2 + random_below(3));
    }
    return format("x: f32[%s], y: %s[2] where %s", shapes[random_below(COUNT_OF(shapes))],
                  one_in(4) ? "i32" : "f32", clauses);
}

/* tc_lookup never skips the choice. */
static void a_skipped_choice_would_have_given_the_same(void **state)
{
    (void)state;
    enum { NAMES = 300, VARIANTS = 2, CALLS = 40 };
    random_seed(1);
    for (int round = 0; round < NAMES; round++) {
        const char *path = new_cache();
        const char *ids[VARIANTS];
        for (int tag = 0; tag < VARIANTS; tag++) {
            ids[tag] = add_probe(path, "k", 1 + tag, random_bounded_signature());
        }
        tc_cache *cache = open_cache(path);
        for (int i = 0; i < CALLS; i++) {
            struct call call =
                call_of(format("f32[%zu, %zu], %s", 1 + random_below(5), 1 + random_below(5),
                               one_in(4) ? "pointer" : "f32[2]"));
            const tc_entry *entry;
            tc_status expected = tc_lookup(cache, "k", call.args, call.count, &entry);
            assert_status(tc_dispatch(cache, "k", call.args, call.count, NULL), expected);
            if (expected == TC_OK) {
                assert_string_equal(ids[probe.tag - 1], tc_entry_describe(entry)->id);
            }
        }
        tc_close_cache(cache);
    }
}

static void it_grows_for_shapes_that_come_back(void **state)
{
    (void)state;
    enum { SHAPES = 20000, PASSES = 4 };
    const char *path = new_cache();
    add_probe(path, "k", 1, "x: f32[n]");
    tc_cache *cache = view(path);
    float data[1];
    for (int pass = 0; pass < PASSES; pass++) {
        locks = 0;
        for (int64_t n = 1; n <= SHAPES; n++) {
            const tc_entry *entry;
            tc_tensor x = tc_host_tensor(data, TC_F32, 1, &n);
            tc_arg arg = tc_arg_tensor(&x);
            assert_ok(tc_lookup(cache, "k", &arg, 1, &entry));
        }
        assert_true(pass > 0 || locks >= SHAPES);
    }
    assert_true(locks < SHAPES / 10);
}

static size_t run_operator(tc_cache *cache, struct call in, struct call out)
{
    const tc_entry *entry;
    tc_plan plan;
    assert_ok(tc_operator_entry(cache, "k", &entry));
    assert_ok(tc_operator_plan(cache, "k", in.args, in.count, &plan));
    assert_int_equal(plan.noutputs, 1);
    assert_int_equal(plan.outputs[0].shape[0], 4);
    assert_ok(tc_operator_run(cache, "k", in.args, in.count, out.args[0].value.tensor, 1,
                              out.args[1], NULL));
    return plan.workspace_size;
}

static void warm_operator_calls_take_no_lock_and_follow_a_refresh(void **state)
{
    (void)state;
    static const char *const signatures[] = {"x: f32[n], a: f32, out y: f32[n]",
                                             "out y: f32[n], x: f32[n], a: f32"};
    struct call in = call_of("f32[4], 0.5");
    struct call out = call_of("f32[4], workspace 16");
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const char *path = new_cache();
        add_probe(path, "k", 1, signatures[i]);
        tc_cache *cache = view(path);
        assert_int_equal(run_operator(cache, in, out), 0);
        locks = 0;
        assert_int_equal(run_operator(cache, in, out), 0);
        assert_int_equal(locks, 0);

        replace_with_probe(path, "k", 2, format("%s, workspace w: f32[n]", signatures[i]));
        assert_ok(tc_refresh(cache, NULL, NULL));
        assert_int_equal(run_operator(cache, in, out), 16);
    }
}

int main(void)
{
    heap_start = sbrk(0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_load_is_remembered_for_a_second),
        cmocka_unit_test(a_load_by_anyone_ends_that_at_once),
        cmocka_unit_test(a_passing_failure_is_not_remembered),
        cmocka_unit_test(a_repetition_takes_no_lock_and_writes_nothing_shared),
        cmocka_unit_test(it_stays_small_however_many_shapes_pass),
        cmocka_unit_test(a_new_shape_of_an_only_variant_needs_no_choice),
        cmocka_unit_test(a_new_shape_needs_no_choice_among_variants_for_other_sizes),
        cmocka_unit_test(a_skipped_choice_would_have_given_the_same),
        cmocka_unit_test(it_grows_for_shapes_that_come_back),
        cmocka_unit_test(warm_operator_calls_take_no_lock_and_follow_a_refresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
