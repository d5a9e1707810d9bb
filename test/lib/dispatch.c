/* tc_dispatch remembers its answers, and must never give one that a fresh lookup would not. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/harness/harness.h"

enum { GENERAL = 1, EVEN, HALF, STRIDED, ALIGNED, WITH_WORKSPACE, ON_GPU, SMALL_COUNT };
enum { THREAD_COUNT = 8, ROUNDS_PER_THREAD = 500 };

static const char *path;

static int set_up(void **state)
{
    (void)state;
    path = new_cache();
    add_probe(path, "k", GENERAL, "x: f32[n], count: i32");
    add_probe(path, "k", EVEN, "x: f32[n], count: i32 where n % 2 == 0");
    add_probe(path, "k", HALF, "optional x: f16[n], count: i32");
    add_probe(path, "k", STRIDED, "x: f32[n] strides [s], count: i32");
    add_probe(path, "k", ALIGNED, "x: i32[n] align 128, count: i32");
    add_probe(path, "k", WITH_WORKSPACE, "x: f32[7], count: i32, workspace w: u8[100]");
    add_gpu_probe(path, "k", ON_GPU, "x: f32[n], count: i32", "sm_90");
    add_probe(path, "k", SMALL_COUNT, "x: f32[9], count: i32 where count < 4");
    return 0;
}

static void everything_that_sways_the_choice_is_part_of_the_memory(void **state)
{
    (void)state;
    tc_cache *cache = view(path);
    for (int round = 0; round < 3; round++) {
        assert_runs(dispatch(cache, "k", "f32[3], 0"), GENERAL);
        assert_runs(dispatch(cache, "k", "f32[4], 0"), EVEN);
        assert_runs(dispatch(cache, "k", "f16[4], 0"), HALF);
        assert_runs(dispatch(cache, "k", "none, 0"), HALF);
        assert_runs(dispatch(cache, "k", "f32[4] strides [2], 0"), STRIDED);
        assert_runs(dispatch(cache, "k", "f32[4] cuda 0, 0"), ON_GPU);
        assert_ptr_equal(probe.context, fake_primary_context(0));
        assert_runs(dispatch(cache, "k", "f32[4] cuda 1, 0"), ON_GPU);
        assert_ptr_equal(probe.context, fake_primary_context(1));
        assert_runs(dispatch(cache, "k", "f32[7], 0, workspace 100"), WITH_WORKSPACE);
        assert_runs(dispatch(cache, "k", "f32[7], 0, workspace 99"), GENERAL);
        assert_runs(dispatch(cache, "k", "f32[7], 0, workspace 100 null"), GENERAL);
        assert_runs(dispatch(cache, "k", "f32[9], 3"), SMALL_COUNT);
        assert_runs(dispatch(cache, "k", "f32[9], 4"), GENERAL);
        assert_runs(dispatch(cache, "k", "i32[4] + 128, 0"), ALIGNED);
        assert_refused(dispatch(cache, "k", "i32[4] + 64, 0"), TC_ERROR_LAYOUT, "expected 128");
        assert_refused(dispatch(cache, "k", "i32[4] byte_offset 64, 0"), TC_ERROR_LAYOUT, "128");
        assert_refused(dispatch(cache, "k", "f32[4, 1], 0"), TC_ERROR_NO_MATCH, "rank 2");
        assert_refused(dispatch(cache, "k", "f32[4] null, 0"), TC_ERROR_ARGUMENT, "NULL");
    }
}

static void a_hit_passes_the_new_addresses_and_numbers(void **state)
{
    (void)state;
    const char *own = new_cache();
    add_probe(own, "k", 1, "x: f32[n], alpha: f64");
    tc_cache *cache = view(own);
    for (int round = 0; round < 3; round++) {
        struct call call = call_of(format("f32[4], %d.5", round));
        assert_runs(tc_dispatch(cache, "k", call.args, call.count, NULL), 1);
        assert_int_equal(probe.words[0], (uintptr_t)memory_of(call, 0));
        assert_true(probe.reals[0] == round + 0.5);
    }
}

static void a_name_is_known_by_its_text(void **state)
{
    (void)state;
    const char *own = new_cache();
    add_probe(own, "a", 1, "");
    add_probe(own, "b", 2, "");
    tc_cache *cache = view(own);
    char name[] = "a";
    assert_runs(dispatch(cache, name, ""), 1);
    name[0] = 'b';
    assert_runs(dispatch(cache, name, ""), 2);
}

static void a_remembered_miss_keeps_its_explanation(void **state)
{
    (void)state;
    tc_cache *cache = open_cache(path);
    assert_status(dispatch(cache, "k", "u8[4], 0"), TC_ERROR_NO_MATCH);
    const char *first = format("%s", tc_last_error());
    assert_error(dispatch(cache, "k", "i8[4], 0"), TC_ERROR_NO_MATCH, "dtype i8");
    assert_error(dispatch(cache, "k", "u8[4], 0"), TC_ERROR_NO_MATCH, "dtype u8");
    assert_string_equal(tc_last_error(), first);

    tc_close_cache(cache);
    assert_string_equal(tc_last_error(), first);
}

static void malformed_arguments_are_refused(void **state)
{
    (void)state;
    tc_cache *cache = view(path);
    tc_tensor shapeless = tc_host_tensor(NULL, TC_F32, 1, NULL);
    tc_arg args[] = {tc_arg_tensor(NULL), tc_arg_int(0), tc_arg_tensor(&shapeless), tc_arg_int(0)};
    assert_refused(tc_dispatch(cache, "k", &args[0], 2, NULL), TC_ERROR_ARGUMENT, "tensor");
    assert_refused(tc_dispatch(cache, "k", &args[2], 2, NULL), TC_ERROR_ARGUMENT, "tensor");
    assert_refused(tc_dispatch(cache, "k", NULL, 2, NULL), TC_ERROR_ARGUMENT, "arg");
    assert_refused(tc_dispatch(cache, NULL, args, 2, NULL), TC_ERROR_ARGUMENT, "name");
}

static void any_number_of_shapes_can_come_by(void **state)
{
    (void)state;
    tc_cache *cache = view(path);
    float data[1];
    for (int64_t n = 10; n < 50000; n++) {
        tc_tensor x = tc_host_tensor(data, TC_F32, 1, &n);
        tc_arg args[] = {tc_arg_tensor(&x), tc_arg_int(0)};
        assert_runs(tc_dispatch(cache, "k", args, 2, NULL), n % 2 == 0 ? EVEN : GENERAL);
    }
}

static void prepared_only_never_loads(void **state)
{
    (void)state;
    const char *own = new_cache();
    int tag = fresh_tag();
    add_gpu_probe(own, "k", tag, "x: f32[n]", "sm_90");
    tc_cache *cache = view_with(own, TC_OPEN_PREPARED_ONLY, NULL, NULL);
    probe.inits = 0;
    assert_refused(dispatch(cache, "k", "f32[4] cuda 0"), TC_ERROR_NOT_PREPARED, "'k'", "tc_load");
    assert_int_equal(probe.inits, 0);

    load(only_entry(cache, "k"), 0);
    assert_runs(dispatch(cache, "k", "f32[4] cuda 0"), tag);
    assert_runs(dispatch(cache, "k", "f32[5] cuda 0"), tag);
    assert_refused(dispatch(cache, "k", "f32[4] cuda 1"), TC_ERROR_NOT_PREPARED, "tc_load");
}

/* cmocka's assertions work on the main thread only, so the others count. */
struct race {
    tc_cache *cache;
    int even_tag;
    int odd_tag;
    pthread_barrier_t start;
    atomic_int mistakes;
    atomic_long inits;
};

static void *dispatch_many(void *context)
{
    struct race *race = context;
    _Alignas(16) float data[1];
    pthread_barrier_wait(&race->start);
    for (int64_t n = 1; n <= ROUNDS_PER_THREAD; n++) {
        tc_tensor x = tc_cuda_tensor(data, (int)(n / 2 % 2), TC_F32, 1, &n);
        tc_arg arg = tc_arg_tensor(&x);
        race->mistakes += tc_dispatch(race->cache, "k", &arg, 1, NULL) != TC_OK;
        race->mistakes += probe.tag != (n % 2 == 0 ? race->even_tag : race->odd_tag);
        race->mistakes += probe.context != fake_primary_context(x.device.device_id);

        x.dtype = TC_U8;
        race->mistakes += tc_dispatch(race->cache, "k", &arg, 1, NULL) != TC_ERROR_NO_MATCH;
        race->mistakes += strstr(tc_last_error(), "dtype u8") == NULL;
        race->mistakes += probe.calls != n;
    }
    race->inits += probe.inits;
    return NULL;
}

static void threads_can_share_a_cold_cache(void **state)
{
    (void)state;
    const char *own = new_cache();
    struct race race = {.even_tag = fresh_tag(), .odd_tag = fresh_tag()};
    add_gpu_probe(own, "k", race.even_tag, "x: f32[n] where n % 2 == 0", "sm_90");
    add_gpu_probe(own, "k", race.odd_tag, "x: f32[n]", "sm_90");
    race.cache = view(own);

    pthread_t threads[THREAD_COUNT];
    assert_int_equal(pthread_barrier_init(&race.start, NULL, THREAD_COUNT), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, dispatch_many, &race), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    pthread_barrier_destroy(&race.start);
    assert_int_equal(race.mistakes, 0);
    assert_int_equal(race.inits, 2 * 2); /* two libraries on two devices */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_that_sways_the_choice_is_part_of_the_memory),
        cmocka_unit_test(a_hit_passes_the_new_addresses_and_numbers),
        cmocka_unit_test(a_name_is_known_by_its_text),
        cmocka_unit_test(a_remembered_miss_keeps_its_explanation),
        cmocka_unit_test(malformed_arguments_are_refused),
        cmocka_unit_test(any_number_of_shapes_can_come_by),
        cmocka_unit_test(prepared_only_never_loads),
        cmocka_unit_test(threads_can_share_a_cold_cache),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
