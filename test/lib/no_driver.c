/*
 * What needs the driver, and what happens without one. The library opens it once per process, so
 * whatever may open it runs in a child.
 */
#include <string.h>

#include "lib/harness/harness.h"

void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags);

static bool is_uninstalled;
static int attempts_to_open;
static const char *path;

/* Hides the fake driver, and any real one that this machine has. */
void *__wrap_dlopen(const char *name, int flags)
{
    bool is_driver = name && strcmp(name, "libcuda.so.1") == 0;
    attempts_to_open += is_driver;
    return __real_dlopen(is_driver && is_uninstalled ? "/dev/null/libcuda.so.1" : name, flags);
}

static int set_up(void **state)
{
    (void)state;
    path = new_cache();
    add_gpu_probe(path, "gpu", 1, "x: f32[n]", "sm_90");
    add_probe(path, "host", 2, "x: f32[n]");
    return 0;
}

static void expect_no_driver(void *cause)
{
    tc_cache *cache = view(path);
    const char *remedy = "need an NVIDIA GPU and a driver";
    assert_error(lookup(cache, "gpu", "f32[4] cuda 0", NULL), TC_ERROR_NO_DRIVER, cause, remedy);
    assert_error(try_load(only_entry(cache, "gpu"), 0), TC_ERROR_NO_DRIVER, cause, remedy);
    assert_refused(dispatch(cache, "gpu", "pointer, 4"), TC_ERROR_NO_DRIVER, cause, remedy);
    assert_runs(dispatch(cache, "host", "f32[4]"), 2);
}

static void a_missing_driver(void **state)
{
    (void)state;
    is_uninstalled = true;
    run_in_child(expect_no_driver, "libcuda.so.1");
    is_uninstalled = false;
}

static void a_driver_with_no_gpu(void **state)
{
    (void)state;
    fake_set_device_count(0);
    run_in_child(expect_no_driver, "CUDA_ERROR_NO_DEVICE");
    fake_set_device_count(2);
}

static void a_driver_that_is_too_old(void **state)
{
    (void)state;
    fake_hide("cuStreamGetCtx");
    run_in_child(expect_no_driver, "lacks cuStreamGetCtx");
    fake_hide(NULL);
}

static void recover_with_the_driver(void *context)
{
    (void)context;
    tc_cache *cache = view(path);
    is_uninstalled = true;
    assert_status(dispatch(cache, "gpu", "f32[4] cuda 0"), TC_ERROR_NO_DRIVER);
    is_uninstalled = false;
    fake_fail("cuDevicePrimaryCtxRetain", DRIVER_ERROR_OUT_OF_MEMORY);
    assert_status(dispatch(cache, "gpu", "f32[4] cuda 0"), TC_ERROR_NO_MEMORY);
    fake_fail("cuDevicePrimaryCtxRetain", DRIVER_SUCCESS);
    assert_runs(dispatch(cache, "gpu", "f32[4] cuda 0"), 1);
}

static void a_failure_of_the_driver_is_not_remembered(void **state)
{
    (void)state;
    run_in_child(recover_with_the_driver, NULL);
}

static void host_kernels_never_touch_the_driver(void **state)
{
    (void)state;
    assert_runs(dispatch(view(path), "host", "f32[4]"), 2);
    assert_runs(dispatch(view(path), "host", "pointer, 4"), 2);
    assert_int_equal(attempts_to_open, 0);
}

static void look_up_on_a_gpu(void *context)
{
    (void)context;
    assert_ok(lookup(view(path), "gpu", "f32[4] cuda 0", NULL));
    assert_int_equal(attempts_to_open, 1);
    assert_int_equal(fake_calls("cuDevicePrimaryCtxRetain"), 0);
}

static void a_lookup_creates_no_context(void **state)
{
    (void)state;
    run_in_child(look_up_on_a_gpu, NULL);
}

static void load_and_launch(void *entry)
{
    assert_runs(launch(load(entry, 1), "f32[4] cuda 1"), 1);
}

static void dispatch_in_child(void *cache)
{
    assert_runs(dispatch(cache, "gpu", "f32[4] cuda 1"), 1);
}

static void a_server_can_list_and_then_fork(void **state)
{
    (void)state;
    tc_cache *cache = view(path);
    assert_int_equal(count_entries(cache, NULL), 2);
    assert_int_equal(attempts_to_open, 0);
    assert_int_equal(fake_calls(NULL), 0);
    run_in_child(dispatch_in_child, cache);
}

static void a_server_can_choose_and_then_fork(void **state)
{
    (void)state;
    tc_cache *cache = view_with(path, 0, "sm_90", "Fake GPU");
    const tc_entry *entry;
    assert_int_equal(count_entries(cache, NULL), 2);
    assert_ok(verify(path));
    assert_ok(lookup(cache, "gpu", "pointer, 4", &entry));
    assert_ok(lookup(cache, "gpu", "f32[4] cuda 1", &entry));
    assert_int_equal(attempts_to_open, 0);
    assert_int_equal(fake_calls(NULL), 0);
    run_in_child(load_and_launch, (void *)entry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_driver),
        cmocka_unit_test(a_driver_with_no_gpu),
        cmocka_unit_test(a_driver_that_is_too_old),
        cmocka_unit_test(a_failure_of_the_driver_is_not_remembered),
        cmocka_unit_test(host_kernels_never_touch_the_driver),
        cmocka_unit_test(a_lookup_creates_no_context),
        cmocka_unit_test(a_server_can_list_and_then_fork),
        cmocka_unit_test(a_server_can_choose_and_then_fork),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
