/* HIP's real runtime, from the loader's path, on a machine with no AMD GPU. */
#include <dlfcn.h>
#include <string.h>

#include "hip/support/fixtures.h"

static void with_no_device_every_entry_gives_no_driver(void **state)
{
    (void)state;
    if (file_exists("/dev/kfd")) {
        skip_because("this machine has an AMD GPU");
    }
    static const char *const samples[][3] = {
        {"tilelang-cython", "scale", SCALE_ARGS},
        {"tilelang-tvm_ffi", "matmul", MATMUL_ARGS},
        {"tilelang-rocm", "scale", SCALE_ARGS},
        {"triton-3.9.0", "row_sums", ROW_SUMS_ARGS},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        /* The library gets as far as hipInit only if it has found every function. */
        tc_cache *cache = view(hip_fixture(samples[i][0]));
        assert_error(hip_dispatch(cache, samples[i][1], samples[i][2], 0, NULL), TC_ERROR_NO_DRIVER,
                     "hipInit failed with hipError", "need an AMD GPU");
        assert_status(try_load(only_entry(cache, samples[i][1]), 0), TC_ERROR_NO_DRIVER);
    }
    void *runtime = dlopen("libamdhip64.so.6", RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(runtime);
    assert_non_null(dlsym(runtime, "hipGraphLaunch")); /* which the fake lacks */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_device_every_entry_gives_no_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
