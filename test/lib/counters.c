/* What a TC_OPEN_COUNT cache counts. */
#include <pthread.h>
#include <tilecache/sequence.h>

#include "lib/harness/harness.h"

enum { THREAD_COUNT = 4, ROUNDS = 20000 };

static tc_cache *counting(uint32_t more_flags)
{
    const char *path = new_cache();
    add_probe(path, "k", 1, "out x: f32[n]");
    add_probe(path, "k", 2, "out x: f16[n]");
    add_probe(path, "zeroed", 3, "zeroed out x: f32[n]");
    return view_with(path, TC_OPEN_COUNT | more_flags, NULL, NULL);
}

static const char *text_of(tc_counters counters)
{
    return format("%d hits, %d misses, %d loads, %d launches", (int)counters.hits,
                  (int)counters.misses, (int)counters.loads, (int)counters.launches);
}

static const char *counts(tc_cache *cache, const char *name)
{
    tc_counters counters = TC_COUNTERS_INIT;
    assert_ok(tc_cache_counters(cache, name, &counters));
    return text_of(counters);
}

static void calls_count_for_the_cache_the_name_and_the_variant(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    const tc_entry *entry;
    for (int cold_then_warm = 0; cold_then_warm < 2; cold_then_warm++) {
        assert_ok(lookup(cache, "k", "f16[8]", &entry));
        assert_runs(launch(load(entry, 0), "f16[8]"), 2);
        assert_runs(dispatch(cache, "k", "f32[8]"), 1);
        assert_runs(dispatch(cache, "zeroed", "f32[8]"), 3);
        assert_refused(dispatch(cache, "k", "i8[8]"), TC_ERROR_NO_MATCH, "i8");
        assert_error(lookup(cache, "absent", "", NULL), TC_ERROR_NO_MATCH, "absent");
    }
    assert_string_equal(counts(cache, NULL), "6 hits, 4 misses, 3 loads, 6 launches");
    assert_string_equal(counts(cache, "k"), "4 hits, 2 misses, 2 loads, 4 launches");
    assert_string_equal(counts(cache, "absent"), "0 hits, 2 misses, 0 loads, 0 launches");
    assert_string_equal(counts(cache, "unasked"), "0 hits, 0 misses, 0 loads, 0 launches");

    tc_counters counters = TC_COUNTERS_INIT;
    assert_ok(tc_entry_counters(entry, &counters));
    assert_string_equal(text_of(counters), "2 hits, 0 misses, 1 loads, 2 launches");
}

static void a_counted_launch_still_clears(void **state)
{
    (void)state;
    struct call call = call_of("f32[8]");
    float *x = memory_of(call, 0);
    x[7] = 1;
    assert_ok(tc_dispatch(counting(0), "zeroed", call.args, call.count, NULL));
    assert_true(x[7] == 0);
}

static void skipped_refused_and_failed_launches_are_none(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    tc_kernel *kernel = load(only_entry(cache, "zeroed"), 0);
    assert_ok(launch(kernel, "f32[0]"));
    assert_status(launch(kernel, "f16[8]"), TC_ERROR_ARGUMENT);
    probe.call_result = -1;
    assert_status(launch(kernel, "f32[8]"), TC_ERROR_KERNEL);
    probe.call_result = 0;
    assert_string_equal(counts(cache, NULL), "0 hits, 0 misses, 1 loads, 0 launches");
}

static void a_dispatch_misses_until_it_is_prepared(void **state)
{
    (void)state;
    tc_cache *cache = counting(TC_OPEN_PREPARED_ONLY);
    assert_status(dispatch(cache, "k", "f32[8]"), TC_ERROR_NOT_PREPARED);
    assert_status(dispatch(cache, "k", "f32[8]"), TC_ERROR_NOT_PREPARED);
    struct call call = call_of("f32[8]");
    assert_ok(tc_preload(cache, &(tc_call){"k", call.args, call.count}, 1, TC_NO_GPU));
    assert_runs(dispatch(cache, "k", "f32[8]"), 1);
    assert_string_equal(counts(cache, "k"), "1 hits, 2 misses, 1 loads, 1 launches");
}

static void set_step(tc_sequence *sequence, size_t index, const char *name, const char *args)
{
    struct call call = call_of(args);
    assert_ok(tc_sequence_set(sequence, index, name, call.args, call.count));
}

static void a_host_sequence_counts_the_steps_that_ran(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    tc_sequence *sequence;
    assert_ok(tc_new_sequence(cache, &sequence));
    set_step(sequence, 0, "k", "f32[8]");
    set_step(sequence, 1, "k", "f32[0]");
    set_step(sequence, 2, "k", "f16[8]");
    assert_ok(tc_sequence_launch(sequence, NULL));
    probe.call_result = -1;
    assert_status(tc_sequence_launch(sequence, NULL), TC_ERROR_KERNEL);
    probe.call_result = 0;
    assert_string_equal(counts(cache, "k"), "3 hits, 0 misses, 2 loads, 2 launches");
    tc_free_sequence(sequence);
}

/* Building and patching enter the probe, and replays do not. */
static void a_graph_counts_its_replays_and_not_its_captures(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", ANY_TAG, "zeroed out x: f32[n]", "sm_90");
    tc_cache *cache = view_with(path, TC_OPEN_COUNT, NULL, NULL);
    tc_sequence *sequence;
    assert_ok(tc_new_sequence(cache, &sequence));
    probe.calls = 0;
    for (int round = 0; round < 2; round++) {
        set_step(sequence, 0, "k", "f32[8] cuda 0");
        for (int replay = 0; replay < 5; replay++) {
            assert_ok(tc_sequence_launch(sequence, NULL));
        }
    }
    assert_in_range(probe.calls, 2, 3);
    assert_string_equal(counts(cache, "k"), "2 hits, 0 misses, 1 loads, 10 launches");
    tc_free_sequence(sequence);
}

static void *hit_and_miss(void *cache)
{
    float x[1];
    const int64_t shape[] = {1};
    const tc_tensor tensor = tc_host_tensor(x, TC_F32, 1, shape);
    const tc_arg arg = tc_arg_tensor(&tensor);
    for (int i = 0; i < ROUNDS; i++) {
        tc_counters counters = TC_COUNTERS_INIT;
        tc_dispatch(cache, "k", &arg, 1, NULL);
        tc_dispatch(cache, "absent", &arg, 1, NULL);
        tc_cache_counters(cache, "k", &counters);
    }
    return NULL;
}

static void threads_lose_no_count(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, hit_and_miss, cache), 0);
    }
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_string_equal(counts(cache, NULL), "80000 hits, 80000 misses, 1 loads, 80000 launches");
    assert_string_equal(counts(cache, "k"), "80000 hits, 0 misses, 1 loads, 80000 launches");
}

static void the_struct_is_filled_to_its_size(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    assert_ok(dispatch(cache, "k", "f32[8]"));
    tc_counters older = {.size = offsetof(tc_counters, launches), .launches = 77};
    assert_ok(tc_cache_counters(cache, NULL, &older));
    assert_string_equal(text_of(older), "1 hits, 0 misses, 1 loads, 77 launches");

    tc_counters newer[2] = {{.size = sizeof newer}, {.hits = 77}};
    assert_ok(tc_cache_counters(cache, NULL, newer));
    assert_int_equal(newer[0].size, sizeof newer);
    assert_int_equal(newer[0].launches, 1);
    assert_int_equal(newer[1].hits, 0);
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    tc_cache *cache = counting(0);
    tc_counters counters = TC_COUNTERS_INIT;
    assert_error(tc_cache_counters(NULL, NULL, &counters), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_cache_counters(cache, NULL, NULL), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_entry_counters(NULL, &counters), TC_ERROR_ARGUMENT, "NULL");
    assert_error(tc_cache_counters(cache, NULL, &(tc_counters){0}), TC_ERROR_ARGUMENT, "_INIT");
    assert_error(tc_entry_counters(host_entry("x: f32[n]"), &counters), TC_ERROR_ARGUMENT,
                 "TC_OPEN_COUNT");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_count_for_the_cache_the_name_and_the_variant),
        cmocka_unit_test(a_counted_launch_still_clears),
        cmocka_unit_test(skipped_refused_and_failed_launches_are_none),
        cmocka_unit_test(a_dispatch_misses_until_it_is_prepared),
        cmocka_unit_test(a_host_sequence_counts_the_steps_that_ran),
        cmocka_unit_test(a_graph_counts_its_replays_and_not_its_captures),
        cmocka_unit_test(threads_lose_no_count),
        cmocka_unit_test(the_struct_is_filled_to_its_size),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
