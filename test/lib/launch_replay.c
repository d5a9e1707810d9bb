/* A call of tvm-ffi host code that repeats is played from a tape, which must change nothing. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "support/ffi_library.h"

enum { REPEATS = 4, THREADS = 4 };

static tc_kernel *load_as(const char *library, const char *signature, int device)
{
    const char *path = new_cache();
    publish(path, "k", library, signature);
    return load(only_entry(view(path), "k"), device);
}

static const char *launches_of(tc_kernel *kernel, const char *types, struct call call)
{
    record_launches(types);
    name_arguments(call);
    assert_ok(tc_launch(kernel, call.args, call.count, NULL));
    return recorded_launches();
}

static void assert_repeats(tc_kernel *kernel, const char *types, struct call call,
                           const char *expected)
{
    for (int i = 0; i < REPEATS; i++) {
        assert_string_equal(launches_of(kernel, types, call), expected);
    }
}

static void the_host_code_runs_twice_and_no_more(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "0:32", "", NULL};
    const char *library = ffi_library(module, "static int runs; CALL(\"k\", INT(++runs));");
    tc_kernel *kernel = load_as(library, "n: i32", 0);
    struct call call = call_of("7");
    assert_contains(launches_of(kernel, "i", call), "(1)");
    assert_repeats(kernel, "i", call, "k [1, 1, 1] [1, 1, 1] 0 (2)");
}

static void a_tape_has_every_launch_and_kind_of_argument(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "2:32 30:64 0:64", "blockIdx.x", NULL};
    const char *library =
        ffi_library(module, "char map[128]; int64_t n = TENSOR(0)->shape[0];"
                            "CALL(\"__tvm_tensormap_create_tiled\", POINTER(map), INT(7), INT(1),"
                            "     POINTER(TENSOR(0)->data), INT(n), INT(4), INT(8), INT(1),"
                            "     INT(0), INT(3), INT(2), INT(0));"
                            "CALL(\"k\", args[1], POINTER(map), INT(n << 32), INT(n));"
                            "CALL(\"k\", args[1], POINTER(map), INT(0), INT(0));"
                            "CALL(\"k\", args[1], POINTER(map), INT(-1), INT(2));");
    tc_kernel *kernel = load_as(library, "x: f32[n], alpha: f32", 0);
    struct call call = call_of("f32[8] cuda 0, 1.5");
    const char *first = launches_of(kernel, "fml fml", call);
    assert_contains(first, "k [8, 1, 1] [1, 1, 1] 0 (1.5, map(a type 7", "34359738368", "k [2, 1");
    assert_repeats(kernel, "fml fml", call, first);

    tc_stream stream = fake_stream(fake_primary_context(0));
    record_launches("fml fml");
    assert_ok(tc_launch(kernel, call.args, call.count, stream));
    recorded_launches();
    assert_ptr_equal(last_launch().stream, stream);

    fake_fail("cuLaunchKernelEx", FAKE_ERROR_INVALID_VALUE);
    assert_error(tc_launch(kernel, call.args, call.count, NULL), TC_ERROR_KERNEL, "grid [8, 1, 1]");
    fake_fail("cuLaunchKernelEx", DRIVER_SUCCESS);
}

static const char *library_of_extents(void)
{
    const struct ffi_module module = {"cuda", "k", "0:32 0:32", "", NULL};
    return ffi_library(module, "CALL(\"k\", INT(TENSOR(0)->shape[0]), args[1]);");
}

static void another_shape_signature_or_device_has_another_tape(void **state)
{
    (void)state;
    const char *library = library_of_extents();
    tc_kernel *kernel = load_as(library, "x: f32[n], k: i32", 0);
    struct call call = call_of("pointer, 1, 5");
    assert_repeats(kernel, "ii", call, "k [1, 1, 1] [1, 1, 1] 0 (5, 1)");
    call.args[2] = tc_arg_int(6);
    assert_repeats(kernel, "ii", call, "k [1, 1, 1] [1, 1, 1] 0 (6, 1)");
    assert_repeats(load_as(library, "x: f32[n + 1], k: i32", 0), "ii", call,
                   "k [1, 1, 1] [1, 1, 1] 0 (7, 1)");
    assert_repeats(load_as(library, "x: f32[n], k: i32", 1), "ii", call,
                   "k [1, 1, 1] [1, 1, 1] 0 (6, 1)");
    assert_ptr_equal(last_launch().context, fake_primary_context(1));
}

static void what_fails_or_is_too_long_is_not_kept(void **state)
{
    (void)state;
    const struct ffi_module module = {"cuda", "k", "0:32", "", NULL};
    const char *library = ffi_library(module, "for (int i = 0; i < args[0].i; i++) "
                                              "CALL(\"k\", INT(i)); return args[0].i == 1;");
    tc_kernel *kernel = load_as(library, "n: i32", 0);
    for (int count = 1; count < 70; count++) {
        for (int i = 0; i < REPEATS; i++) {
            long before = fake_calls("cuLaunchKernelEx");
            assert_status(launch(kernel, format("%d", count)),
                          count == 1 ? TC_ERROR_KERNEL : TC_OK);
            assert_int_equal(fake_calls("cuLaunchKernelEx") - before, count);
        }
    }
}

static atomic_int mistakes;

static void compare_arguments(const struct fake_launch *launch, void *expected)
{
    mistakes += memcmp(launch->params[0], expected, sizeof(int)) != 0 ||
                memcmp(launch->params[1], expected, sizeof(int)) != 0;
}

static void *launch_many(void *kernel)
{
    _Alignas(16) static float data[1];
    int n;
    fake_watch_launches(compare_arguments, &n);
    for (int i = 0; i < 40000; i++) {
        n = 1 + i / REPEATS % 3000;
        tc_arg args[] = {tc_arg_pointer(data), tc_arg_int(n), tc_arg_int(n)};
        mistakes += tc_launch(kernel, args, 3, NULL) != TC_OK;
    }
    return NULL;
}

static void threads_can_overwrite_each_others_tapes(void **state)
{
    (void)state;
    tc_kernel *kernel = load_as(library_of_extents(), "x: f32[n], k: i32", 0);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, launch_many, kernel), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    assert_int_equal(mistakes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_code_runs_twice_and_no_more),
        cmocka_unit_test(a_tape_has_every_launch_and_kind_of_argument),
        cmocka_unit_test(another_shape_signature_or_device_has_another_tape),
        cmocka_unit_test(what_fails_or_is_too_long_is_not_kept),
        cmocka_unit_test(threads_can_overwrite_each_others_tapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
