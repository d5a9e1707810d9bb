/*
 * One cache on machines with either vendor's GPUs, both or neither. The library opens each runtime
 * once in a process, so each machine is a child.
 */
#include <dlfcn.h>
#include <string.h>

#include "hip/fake_runtime/fake_hip.h"
#include "hip/support/fixtures.h"

#define SIGNATURE "X: f16[m, 64], alpha: f32, Y: f32[m, 64]"
#define ON_CUDA "f16[3, 64] cuda 0, 1.5, f32[3, 64] cuda 0"
#define POINTERS "pointer, 1.5, pointer, 3"

enum { CUDA_TAG = 7 };

void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags);

static bool is_uninstalled;
static _Atomic int attempts_to_open;

void *__wrap_dlopen(const char *name, int flags)
{
    bool is_runtime = name && strstr(name, "libamdhip64.so") == name;
    attempts_to_open += is_runtime;
    return __real_dlopen(is_runtime && is_uninstalled ? format("/dev/null/%s", name) : name, flags);
}

static void *cache_for_both(void)
{
    const char *path = new_cache();
    add_gpu_probe(path, "scale", CUDA_TAG, SIGNATURE, "sm_90");
    import_hip_entry(path, "scale", "tilelang-cython", "scale", NULL);
    return format("%s", path);
}

static void assert_ran_with_hip(tc_status status)
{
    assert_ok(status);
    assert_string_equal(fake_hip_take_work(), "device 0, default stream: " SCALE_LAUNCH);
}

static void use_nvidia(void *path)
{
    is_uninstalled = true;
    assert_runs(dispatch(view(path), "scale", ON_CUDA), CUDA_TAG);
    assert_runs(dispatch(view(path), "scale", POINTERS), CUDA_TAG);
    assert_int_equal(attempts_to_open, 0);

    tc_cache *cache = view_with(path, TC_OPEN_PREPARED_ONLY, NULL, NULL);
    assert_ok(tc_preload(cache, NULL, 0, 0));
    assert_runs(dispatch(cache, "scale", ON_CUDA), CUDA_TAG);
    assert_error(hip_dispatch(cache, "scale", SCALE_ARGS, 0, NULL), TC_ERROR_NO_DRIVER,
                 "libamdhip64.so.6", "need an AMD GPU and ROCm");
}

static void a_machine_with_only_nvidias(void **state)
{
    (void)state;
    run_in_child(use_nvidia, cache_for_both());
}

static void use_amd(void *path)
{
    fake_set_device_count(0);
    fake_hip_add_devices();
    tc_cache *cache = view_with(path, TC_OPEN_PREPARED_ONLY, NULL, NULL);
    assert_ok(tc_preload(cache, NULL, 0, 0));
    assert_ran_with_hip(hip_dispatch(cache, "scale", SCALE_ARGS, 0, NULL));
    assert_ran_with_hip(hip_dispatch(cache, "scale", POINTERS, 0, NULL));

    import_hip_entry(path, "scale", "tilelang-tvm_ffi", "scale", NULL);
    add_gpu_probe(path, "scale", CUDA_TAG + 1, SIGNATURE, "sm_90");
    assert_ok(tc_refresh(cache, NULL, NULL));
    assert_int_equal(count_entries(cache, "scale"), 4);
    assert_ran_with_hip(hip_dispatch(cache, "scale", SCALE_ARGS, 0, NULL));
}

static void a_machine_with_only_amds(void **state)
{
    (void)state;
    run_in_child(use_amd, cache_for_both());
}

static void use_both(void *path)
{
    fake_hip_add_devices();
    tc_cache *cache = view(path);
    for (int round = 0; round < 2; round++) {
        assert_runs(dispatch(cache, "scale", ON_CUDA), CUDA_TAG);
        assert_ran_with_hip(hip_dispatch(cache, "scale", SCALE_ARGS, 0, NULL));
        assert_runs(dispatch(cache, "scale", POINTERS), CUDA_TAG);
    }
    cache = view_with(path, 0, "gfx90a", NULL);
    assert_ran_with_hip(hip_dispatch(cache, "scale", POINTERS, 0, NULL));
    assert_runs(dispatch(cache, "scale", ON_CUDA), CUDA_TAG);
}

static void a_machine_with_both(void **state)
{
    (void)state;
    run_in_child(use_both, cache_for_both());
}

static void use_neither(void *path)
{
    fake_set_device_count(0);
    struct call call = hip_call(SCALE_ARGS, 0);
    const tc_entry *entry;
    tc_cache *cache = view_with(path, 0, "gfx90a", NULL);
    assert_ok(tc_lookup(cache, "scale", call.args, call.count, &entry));
    assert_string_equal(tc_entry_describe(entry)->target, "gfx90a");
    assert_int_equal(attempts_to_open, 0);

    assert_error(try_load(entry, 0), TC_ERROR_NO_DRIVER, "hipErrorNoDevice", "need an AMD GPU");
    assert_status(tc_preload(cache, NULL, 0, 0), TC_ERROR_NO_DRIVER);

    /* The failure is not remembered. */
    fake_hip_add_devices();
    assert_ran_with_hip(hip_dispatch(cache, "scale", SCALE_ARGS, 0, NULL));
}

static void a_machine_with_neither(void **state)
{
    (void)state;
    run_in_child(use_neither, cache_for_both());
}

static void dispatch_beside_host_variant(void *path)
{
    fake_set_device_count(0);
    add_probe(path, "scale", ANY_TAG, SIGNATURE);
    assert_runs(dispatch(view(path), "scale", POINTERS), ANY_TAG);
    fake_hip_add_devices();
    assert_error(dispatch(view(path), "scale", POINTERS), TC_ERROR_AMBIGUOUS, "pass tensors");
}

static void raw_pointers_cannot_choose_between_hip_and_the_host(void **state)
{
    (void)state;
    run_in_child(dispatch_beside_host_variant, cache_for_both());
}

/* The library would be given a stream that its own runtime has never heard of. */
static void use_newer_runtime(void *path)
{
    void *newer = dlopen(build_path("test/hip/second_runtime/libamdhip64.so.7"), RTLD_NOW);
    assert_non_null(newer);
    void *address = dlsym(newer, "fake_hip_add_devices");
    void (*add_devices)(void);
    memcpy(&add_devices, &address, sizeof address);
    add_devices();
    assert_error(hip_dispatch(view(path), "scale", SCALE_ARGS, 0, NULL), TC_ERROR_UNSUPPORTED,
                 "another copy of the HIP runtime");
}

static void a_library_must_share_our_runtime(void **state)
{
    (void)state;
    run_in_child(use_newer_runtime, cache_for_both());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_machine_with_only_nvidias),
        cmocka_unit_test(a_machine_with_only_amds),
        cmocka_unit_test(a_machine_with_both),
        cmocka_unit_test(a_machine_with_neither),
        cmocka_unit_test(raw_pointers_cannot_choose_between_hip_and_the_host),
        cmocka_unit_test(a_library_must_share_our_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
