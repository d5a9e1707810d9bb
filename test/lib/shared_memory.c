/* Kernels that need more than the default 48 KiB, which the fake driver enforces as CUDA does. */
#include <pthread.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"
#include "support/ffi_library.h"

#define SIGNATURE "x: f32[n], bytes: i32"

enum { SMALL = 4 * 1024, LARGE = 64 * 1024, DEVICES = 2, THREADS = 2, ROUNDS = 2000 };

static const char *const names[] = {"cubin", "ffi"};

static void add_cubin(const char *path, const char *name, const char *cubin, const char *bytes)
{
    const tc_kernel_file file = {
        .path = cubin, .signature = SIGNATURE, .launch = format("k<<<1, 32, %s>>>(x)", bytes)};
    publish_file(path, name, TC_WRITE_NEW, file);
}

/* Each name's one function takes as much shared memory as its last argument says. */
static tc_cache *cache_of_unloaded_kernels(void)
{
    const struct ffi_module module = {"cuda", "k", "3:64", "tirx.use_dyn_shared_memory", NULL};
    const char *path = new_cache();
    add_cubin(path, "cubin", stand_in_cubin("sm_90", "k(8)"), "bytes");
    publish(path, "ffi", ffi_library(module, "CALL(\"k\", POINTER(TENSOR(0)->data), args[1]);"),
            SIGNATURE);
    return view(path);
}

static struct call call_on(int device, int bytes)
{
    return call_of(format("f32[4] cuda %d, %d", device, bytes));
}

static tc_status launch_large(tc_kernel *kernel, int tensor_device, int stream_device)
{
    struct call call = call_on(tensor_device, LARGE);
    record_launches("");
    return tc_launch(kernel, call.args, call.count,
                     fake_stream(fake_primary_context(stream_device)));
}

static void assert_runs_only_on(tc_kernel *kernel, int device)
{
    const int other = 1 - device;
    assert_ok(launch_large(kernel, device, device));
    assert_int_equal(last_launch().shared_bytes, LARGE);
    assert_ptr_equal(last_launch().context, fake_primary_context(device));

    assert_error(launch_large(kernel, other, device), TC_ERROR_ARGUMENT,
                 format("x is on CUDA device %d", other));
    assert_string_equal(recorded_launches(), "");
    assert_error(launch_large(kernel, device, other), TC_ERROR_ARGUMENT,
                 format("the stream belongs to device %d", other));
    assert_string_equal(recorded_launches(), "");
}

static void the_limit_is_raised_once_on_each_device(void **state)
{
    (void)state;
    tc_cache *cache = cache_of_unloaded_kernels();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        long raisings = fake_calls("cuFuncSetAttribute");
        for (int turn = 0; turn < 2 * DEVICES; turn++) {
            assert_runs_only_on(load(only_entry(cache, names[i]), turn % DEVICES), turn % DEVICES);
        }
        assert_int_equal(fake_calls("cuFuncSetAttribute") - raisings, DEVICES);
    }
}

struct alternation {
    tc_cache *cache;
    const char *name;
    struct call calls[2];
    tc_status status;
};

static void *alternate(void *context)
{
    struct alternation *job = context;
    for (int round = 0; round < ROUNDS && job->status == TC_OK; round++) {
        struct call call = job->calls[round % 2];
        job->status = tc_dispatch(job->cache, job->name, call.args, call.count, NULL);
    }
    return NULL;
}

static void threads_may_alternate_sizes_on_one_function(void **state)
{
    (void)state;
    tc_cache *cache = cache_of_unloaded_kernels();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct alternation jobs[THREADS] = {
            {cache, names[i], {call_on(0, SMALL), call_on(0, LARGE)}, TC_OK},
            {cache, names[i], {call_on(0, LARGE), call_on(0, SMALL)}, TC_OK},
        };
        pthread_t threads[THREADS];
        long raisings = fake_calls("cuFuncSetAttribute");
        for (size_t j = 0; j < THREADS; j++) {
            assert_int_equal(pthread_create(&threads[j], NULL, alternate, &jobs[j]), 0);
        }
        for (size_t j = 0; j < THREADS; j++) {
            assert_int_equal(pthread_join(threads[j], NULL), 0);
            assert_ok(jobs[j].status);
        }
        assert_in_range(fake_calls("cuFuncSetAttribute") - raisings, 1, THREADS);
    }
}

static void loading_a_small_use_of_a_function_does_not_lower_its_limit(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *cubin = stand_in_cubin("sm_90", "k(8)");
    add_cubin(path, "large", cubin, format("%d", LARGE));
    add_cubin(path, "small", cubin, format("%d", SMALL));
    tc_cache *cache = view(path);
    assert_ok(dispatch(cache, "large", "f32[4] cuda 0, 0"));
    assert_ok(dispatch(cache, "small", "f32[4] cuda 0, 0"));
    assert_ok(dispatch(cache, "large", "f32[4] cuda 0, 0"));
}

static void more_than_the_device_has_is_refused_when_loading(void **state)
{
    (void)state;
    const char *path = new_cache();
    const char *cubin = stand_in_cubin("sm_90", "k(8)");
    const int most = FAKE_MAX_SHARED - FAKE_STATIC_SHARED;
    add_cubin(path, "most", cubin, format("%d", most));
    add_cubin(path, "more", cubin, format("%d", most + 1));
    assert_ok(dispatch(view(path), "most", "f32[4] cuda 0, 0"));
    assert_error(try_load(only_entry(view(path), "more"), 0), TC_ERROR_UNSUPPORTED,
                 format("needs %d bytes", most + 1), format("allows it %d", most), "smaller");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_is_raised_once_on_each_device),
        cmocka_unit_test(threads_may_alternate_sizes_on_one_function),
        cmocka_unit_test(loading_a_small_use_of_a_function_does_not_lower_its_limit),
        cmocka_unit_test(more_than_the_device_has_is_refused_when_loading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
