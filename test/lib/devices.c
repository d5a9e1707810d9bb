/* GPU kernels under the fake driver: devices, contexts and streams. */
#include "lib/harness/harness.h"

#define VECTOR "x: f32[n]"

enum { AMPERE_DEVICE = 2 };

static int set_up(void **state)
{
    (void)state;
    fake_set_device(AMPERE_DEVICE, 86, "Fake Ampere");
    return 0;
}

static tc_status launch_on(tc_kernel *kernel, const char *args, tc_stream stream)
{
    struct call call = call_of(args);
    return tc_launch(kernel, call.args, call.count, stream);
}

static const tc_entry *unloaded_entry(void)
{
    const char *path = new_cache();
    add_gpu_probe(path, "k", fresh_tag(), VECTOR, "sm_90");
    return only_entry(view(path), "k");
}

static void init_runs_once_in_each_devices_primary_context(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", fresh_tag(), VECTOR, "sm_90");
    const tc_entry *entry = only_entry(view(path), "k");
    fake_set_context(fake_other_context(0));
    probe.inits = 0;
    for (int device = 0; device < 2; device++) {
        tc_kernel *kernel = load(entry, device);
        assert_ptr_equal(probe.init_context, fake_primary_context(device));
        assert_ptr_equal(load(entry, device), kernel);
        assert_ptr_equal(fake_current_context(), fake_other_context(0));
    }
    load(only_entry(view(path), "k"), 1);
    assert_int_equal(probe.inits, 2);
    fake_set_context(NULL);
}

static void a_failed_init_is_reported_and_can_be_retried(void **state)
{
    (void)state;
    const tc_entry *entry = unloaded_entry();
    probe = (struct probe){.init_result = -1, .reason = "too much shared memory"};
    assert_error(try_load(entry, 0), TC_ERROR_KERNEL, "init", "too much shared memory");
    assert_int_equal(fake_context_depth(), 0);

    probe = (struct probe){0};
    assert_ok(try_load(entry, 0));
    assert_int_equal(probe.inits, 1);
}

static void a_launch_leaves_the_context_as_it_was(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel(VECTOR);
    const cu_context contexts[] = {fake_primary_context(0), fake_primary_context(1),
                                   fake_other_context(0), NULL};
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        fake_set_context(contexts[i]);
        assert_runs(launch(kernel, "f32[4] cuda 0"), ANY_TAG);
        assert_ptr_equal(probe.context, fake_primary_context(0));

        probe.call_result = 1;
        assert_status(launch(kernel, "f32[4] cuda 0"), TC_ERROR_KERNEL);
        probe.call_result = 0;
        assert_ptr_equal(fake_current_context(), contexts[i]);
        assert_int_equal(fake_context_depth(), contexts[i] ? 1 : 0);
    }
}

static void the_stream_reaches_the_kernel_unsynchronised(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel(VECTOR);
    const tc_stream streams[] = {NULL, (tc_stream)1, (tc_stream)DRIVER_STREAM_PER_THREAD,
                                 fake_stream(fake_primary_context(0))};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        assert_runs(launch_on(kernel, "f32[4] cuda 0", streams[i]), ANY_TAG);
        assert_int_equal(probe.words[2], (uintptr_t)streams[i]);
    }
    assert_int_equal(fake_calls("cuStreamSynchronize"), 0);
    assert_int_equal(fake_calls("cuMemAlloc"), 0);
}

static void a_foreign_stream_is_refused(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel(VECTOR);
    assert_refused(launch_on(kernel, "f32[4] cuda 0", fake_stream(fake_primary_context(1))),
                   TC_ERROR_ARGUMENT, "belongs to device 1", "device 0", "pass a stream");
    assert_refused(launch_on(kernel, "f32[4] cuda 0", fake_stream(fake_other_context(0))),
                   TC_ERROR_ARGUMENT, "another context", "primary");
    assert_refused(launch_on(kernel, "f32[4] cuda 0", fake_destroyed_stream()), TC_ERROR_ARGUMENT,
                   "stream", "CUDA_ERROR_INVALID_HANDLE");
    assert_int_equal(fake_context_depth(), 0);
}

static void a_tensor_must_be_within_the_kernels_reach(void **state)
{
    (void)state;
    tc_kernel *on_gpu = gpu_kernel(VECTOR);
    assert_runs(launch(on_gpu, "f32[4] pinned"), ANY_TAG);
    assert_runs(launch(on_gpu, "f32[4] managed 0"), ANY_TAG);
    assert_refused(launch(on_gpu, "f32[4] cuda 1"), TC_ERROR_ARGUMENT, "x is on CUDA device 1",
                   "runs on CUDA device 0", "move");
    assert_refused(launch(on_gpu, "f32[4]"), TC_ERROR_ARGUMENT, "x is on the host");

    tc_kernel *on_host = host_kernel(VECTOR);
    assert_runs(launch(on_host, "f32[4] pinned"), ANY_TAG);
    assert_refused(launch(on_host, "f32[4] cuda 0"), TC_ERROR_ARGUMENT, "runs on the host");
}

static void a_lookup_follows_the_tensors_or_else_the_context(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *host = add_probe(path, "k", 1, VECTOR);
    const char *hopper = add_gpu_probe(path, "k", 2, VECTOR, "sm_90a");
    const char *ampere = add_gpu_probe(path, "k", 3, VECTOR, "sm_80");
    tc_cache *cache = view(path);

    fake_set_context(fake_primary_context(AMPERE_DEVICE));
    assert_string_equal(chosen_id(cache, "k", "f32[4]"), host);
    assert_string_equal(chosen_id(cache, "k", "f32[4] cuda 1"), hopper);
    assert_string_equal(chosen_id(cache, "k", "pointer, 4"), ampere);
    assert_runs(dispatch(cache, "k", "pointer, 4"), 3);

    fake_set_context(fake_primary_context(1));
    assert_string_equal(chosen_id(cache, "k", "f32[4] cuda 2"), ampere);
    assert_string_equal(chosen_id(cache, "k", "pointer, 4"), hopper);
    assert_runs(dispatch(cache, "k", "pointer, 4"), 2);
    assert_ptr_equal(probe.context, fake_primary_context(1));
    fake_set_context(NULL);
}

static void tensors_on_two_devices_are_refused(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[n], y: f32[n]", "sm_90");
    assert_refused(dispatch(view(path), "k", "f32[4] cuda 0, f32[4] cuda 1"), TC_ERROR_ARGUMENT,
                   "y is on CUDA device 1");
}

static void managed_memory_suits_any_gpu(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, "x: f32[n], y: f32[n]", "sm_90");
    tc_cache *cache = view(path);
    assert_runs(launch(load(only_entry(cache, "k"), 1), "f32[4] managed 0, f32[4] managed 0"), 1);

    assert_runs(dispatch(cache, "k", "f32[4] managed 0, f32[4] cuda 1"), 1);
    assert_ptr_equal(probe.context, fake_primary_context(1));
    assert_runs(dispatch(cache, "k", "f32[4] managed 0, f32[4] pinned"), 1);
    assert_ptr_equal(probe.context, fake_primary_context(0));
    assert_runs(dispatch(cache, "k", "f32[4] managed 1, f32[4] managed 0"), 1);
    assert_ptr_equal(probe.context, fake_primary_context(1));
}

static void code_for_another_gpu_is_not_loaded(void **state)
{
    (void)state;
    probe.inits = 0;
    assert_error(try_load(unloaded_entry(), AMPERE_DEVICE), TC_ERROR_UNSUPPORTED, "sm_90", "sm_86");
    assert_int_equal(probe.inits, 0);
}

static void a_stated_target_does_not_fool_the_loader(void **state)
{
    (void)state;
    const char *path = new_cache();
    add_gpu_probe(path, "k", 1, VECTOR, "sm_100a");
    assert_refused(dispatch(view_with(path, 0, "sm_100", NULL), "k", "f32[4] cuda 0"),
                   TC_ERROR_UNSUPPORTED, "sm_100a", "sm_90");
}

static void a_device_that_does_not_exist_is_refused(void **state)
{
    (void)state;
    const tc_entry *entry = gpu_entry(VECTOR);
    assert_error(try_load(entry, 3), TC_ERROR_ARGUMENT, "no device 3", "CUDA_VISIBLE_DEVICES");
    assert_error(try_load(entry, -1), TC_ERROR_ARGUMENT, "no device -1");
    assert_error(try_load(entry, 1000), TC_ERROR_ARGUMENT, "no device 1000");
    assert_ok(try_load(host_entry(VECTOR), -1));
}

static void a_driver_failure_is_named(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel(VECTOR);
    fake_fail("cuCtxPushCurrent", FAKE_ERROR_INVALID_CONTEXT);
    assert_refused(launch(kernel, "f32[4] cuda 0"), TC_ERROR_DRIVER, "cuCtxPushCurrent",
                   "CUDA_ERROR_INVALID_CONTEXT");
    assert_error(try_load(unloaded_entry(), 0), TC_ERROR_DRIVER, "cuCtxPushCurrent");
    fake_fail("cuCtxPushCurrent", DRIVER_SUCCESS);
    assert_runs(launch(kernel, "f32[4] cuda 0"), ANY_TAG);
}

static void work_for_a_green_context_stays_in_it(void **state)
{
    (void)state;
    tc_kernel *kernel = gpu_kernel(VECTOR);
    fake_set_context(fake_green_context(0));
    assert_runs(launch_on(kernel, "f32[4] cuda 0", NULL), ANY_TAG);
    assert_ptr_equal(probe.context, fake_green_context(0));
    assert_runs(launch_on(kernel, "f32[4] cuda 0", fake_stream(fake_green_context(0))), ANY_TAG);
    assert_refused(launch_on(kernel, "f32[4] cuda 0", fake_stream(fake_green_context(1))),
                   TC_ERROR_ARGUMENT, "belongs to device 1");

    fake_set_context(fake_green_context(1));
    assert_runs(launch_on(kernel, "f32[4] cuda 0", NULL), ANY_TAG);
    assert_ptr_equal(probe.context, fake_primary_context(0));
    assert_ptr_equal(fake_current_context(), fake_green_context(1));
    fake_set_context(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(init_runs_once_in_each_devices_primary_context),
        cmocka_unit_test(a_failed_init_is_reported_and_can_be_retried),
        cmocka_unit_test(a_launch_leaves_the_context_as_it_was),
        cmocka_unit_test(the_stream_reaches_the_kernel_unsynchronised),
        cmocka_unit_test(a_foreign_stream_is_refused),
        cmocka_unit_test(a_tensor_must_be_within_the_kernels_reach),
        cmocka_unit_test(a_lookup_follows_the_tensors_or_else_the_context),
        cmocka_unit_test(tensors_on_two_devices_are_refused),
        cmocka_unit_test(managed_memory_suits_any_gpu),
        cmocka_unit_test(code_for_another_gpu_is_not_loaded),
        cmocka_unit_test(a_stated_target_does_not_fool_the_loader),
        cmocka_unit_test(a_device_that_does_not_exist_is_refused),
        cmocka_unit_test(a_driver_failure_is_named),
        cmocka_unit_test(work_for_a_green_context_stays_in_it),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
