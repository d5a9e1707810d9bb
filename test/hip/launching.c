/* Real HIP binaries, read in place and launched on the fake runtime. */
#include <string.h>

#include <tilecache/sequence.h>

#include "hip/fake_runtime/fake_hip.h"
#include "hip/support/fixtures.h"

struct sample {
    const char *producer;
    const char *name;
    const char *target;
    int device;
    const char *args;
    const char *launch;
};

#define SCALE "scale", "gfx90a", FAKE_HIP_GFX90A, SCALE_ARGS, SCALE_LAUNCH
#define MATMUL "matmul", "gfx942", FAKE_HIP_GFX942, MATMUL_ARGS, MATMUL_LAUNCH
#define ROW_SUMS "row_sums", "gfx942", FAKE_HIP_GFX942, ROW_SUMS_ARGS, ROW_SUMS_LAUNCH

/* Two warps of 32 threads, as this GPU has them. */
#define COUNT_BLOCKS                                                                               \
    "count_blocks", "gfx1100", FAKE_HIP_GFX1100, "i32[1], 4, 3, 2",                                \
        "count_blocks<<<[4, 3, 2], [64, 1, 1], 0>>>(" ADDRESS(1) ", " NULL_ADDRESS                 \
                                                                 ", " NULL_ADDRESS                 \
                                                                 ") cooperative\n"

static const struct sample samples[] = {
    {"tilelang-cython", SCALE},   {"tilelang-cython", MATMUL},    {"tilelang-tvm_ffi", SCALE},
    {"tilelang-tvm_ffi", MATMUL}, {"tilelang-rocm", SCALE},       {"triton-3.6.0", ROW_SUMS},
    {"triton-3.9.0", ROW_SUMS},   {"triton-3.6.0", COUNT_BLOCKS}, {"triton-3.9.0", COUNT_BLOCKS},
};

#define for_each_sample(sample)                                                                    \
    for (const struct sample *(sample) = samples; (sample) < samples + COUNT_OF(samples);          \
         (sample)++)

static tc_status run(tc_cache *cache, const struct sample *sample, tc_stream stream)
{
    return hip_dispatch(cache, sample->name, sample->args, sample->device, stream);
}

static void assert_work(int device, const char *stream, const char *work)
{
    assert_string_equal(fake_hip_take_work(),
                        format("device %d, %s stream: %s", device, stream, work));
}

static void assert_no_work(void)
{
    assert_string_equal(fake_hip_take_work(), "");
}

static void each_entry_launches_on_the_callers_stream(void **state)
{
    (void)state;
    for_each_sample(sample)
    {
        tc_cache *cache = view(hip_fixture(sample->producer));
        const tc_entry_info *info = tc_entry_describe(only_entry(cache, sample->name));
        assert_null(info->refusal);
        assert_string_equal(info->target, sample->target);
        assert_ok(tc_check_load(only_entry(cache, sample->name)));

        /* With CUDA, the third of these would be replayed. */
        for (int round = 0; round < 3; round++) {
            assert_ok(run(cache, sample, fake_hip_stream(sample->device)));
            assert_work(sample->device, "own", sample->launch);
        }
        assert_ok(run(cache, sample, NULL));
        assert_work(sample->device, "default", sample->launch);
    }
    assert_int_equal(fake_calls(NULL), 0);
}

static void the_threads_device_and_capture_mode_stay_as_they_were(void **state)
{
    (void)state;
    fake_hip_set_device(FAKE_HIP_SECOND_GFX942);
    for_each_sample(sample)
    {
        assert_ok(run(view(hip_fixture(sample->producer)), sample, NULL));
        assert_work(sample->device, "default", sample->launch);
        assert_int_equal(fake_hip_device(), FAKE_HIP_SECOND_GFX942);
        assert_int_equal(fake_hip_capture_mode(), 0);
    }
    fake_hip_set_device(0);
}

static void a_stream_must_be_the_devices(void **state)
{
    (void)state;
    for_each_sample(sample)
    {
        tc_cache *cache = view(hip_fixture(sample->producer));
        assert_error(run(cache, sample, fake_hip_stream(FAKE_HIP_SECOND_GFX942)), TC_ERROR_ARGUMENT,
                     "the stream belongs to device 3");
        assert_error(run(cache, sample, (tc_stream)cache), TC_ERROR_ARGUMENT, "is not usable");
        assert_no_work();

        /* A library's host code would find that failure if we left it with HIP. */
        assert_ok(run(cache, sample, NULL));
        assert_work(sample->device, "default", sample->launch);
    }
}

static void code_runs_only_on_its_own_architecture(void **state)
{
    (void)state;
    tc_cache *cache = view(hip_fixture("tilelang-tvm_ffi"));
    assert_error(hip_dispatch(cache, "scale", SCALE_ARGS, FAKE_HIP_GFX942, NULL), TC_ERROR_NO_MATCH,
                 "runs on gfx942", "gfx90a");
    assert_error(try_load(only_entry(cache, "scale"), FAKE_HIP_GFX1100), TC_ERROR_UNSUPPORTED,
                 "built for gfx90a", "(Fake AMD GPU) is gfx1100");
    assert_error(try_load(only_entry(cache, "scale"), FAKE_HIP_DEVICE_COUNT), TC_ERROR_ARGUMENT,
                 "HIP_VISIBLE_DEVICES");
    assert_no_work();
}

static void tensors_must_be_within_the_kernels_reach(void **state)
{
    (void)state;
    tc_kernel *kernel = load(only_entry(view(hip_fixture("tilelang-cython")), "scale"), 0);
    struct call call = hip_call(SCALE_ARGS, 0);
    tc_device *device = &((tc_tensor *)call.args[0].value.tensor)->device;
    const tc_device others[] = {{TC_DEVICE_HOST, 0},
                                {TC_DEVICE_CUDA, 0},
                                {TC_DEVICE_CUDA_PINNED, 0},
                                {TC_DEVICE_ROCM, 1},
                                {TC_DEVICE_CUDA_MANAGED, 0}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        *device = others[i];
        assert_error(tc_launch(kernel, call.args, call.count, NULL), TC_ERROR_ARGUMENT,
                     "the kernel runs on ROCm device 0");
    }
    assert_no_work();
    *device = (tc_device){TC_DEVICE_ROCM_PINNED, 0};
    assert_ok(tc_launch(kernel, call.args, call.count, NULL));
    assert_work(0, "default", SCALE_LAUNCH);

    call = hip_call("f32[4]", 0);
    assert_error(tc_launch(gpu_kernel("x: f32[n]"), call.args, call.count, NULL), TC_ERROR_ARGUMENT,
                 "x is on ROCm device 0, but the kernel runs on CUDA device 0");
}

static void raw_pointers_go_to_the_current_device(void **state)
{
    (void)state;
    tc_cache *cache = view(hip_fixture("tilelang-tvm_ffi"));
    const int devices[] = {FAKE_HIP_GFX942, FAKE_HIP_SECOND_GFX942, FAKE_HIP_GFX942};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        fake_hip_set_device(devices[i]);
        assert_ok(hip_dispatch(cache, "matmul", "pointer, pointer, pointer, 130", 0, NULL));
        assert_work(devices[i], "default", MATMUL_LAUNCH);
    }
    fake_hip_set_device(0);
}

static void the_runtimes_refusals_are_reported(void **state)
{
    (void)state;
    fake_hip_fail("hipLaunchKernel", ROCM_ERROR_INVALID_VALUE);
    assert_error(hip_dispatch(view(hip_fixture("tilelang-cython")), "scale", SCALE_ARGS, 0, NULL),
                 TC_ERROR_KERNEL, "call() returned -1", "hipErrorFake");
    fake_hip_fail("hipModuleLaunchKernel", ROCM_ERROR_INVALID_VALUE);
    assert_error(hip_dispatch(view(hip_fixture("tilelang-tvm_ffi")), "scale", SCALE_ARGS, 0, NULL),
                 TC_ERROR_KERNEL, "scale_kernel, with grid [3, 1, 1]", "hipModuleLaunchKernel");
    fake_hip_fail("hipModuleLoadData", ROCM_ERROR_NO_BINARY_FOR_GPU);
    const tc_entry *entry = only_entry(view(hip_fixture("triton-3.9.0")), "row_sums");
    assert_error(try_load(entry, FAKE_HIP_SECOND_GFX942), TC_ERROR_UNSUPPORTED, "xnack");
    fake_hip_fail(NULL, ROCM_SUCCESS);
}

/* CUDA allows 2^31 - 1 blocks along x, and 65,535 along y. */
static void a_grid_is_limited_by_its_threads(void **state)
{
    (void)state;
    const char *const producers[] = {"tilelang-cython", "tilelang-tvm_ffi"};
    for (size_t i = 0; i < COUNT_OF(producers); i++) {
        tc_cache *cache = view(hip_fixture(producers[i]));
        assert_ok(hip_dispatch(cache, "matmul", "f16[4194368, 64], f16[64, 128], f32[4194368, 128]",
                               FAKE_HIP_GFX942, NULL));
        assert_contains(fake_hip_take_work(), "<<<[2, 65537, 1]");
    }
    tc_cache *cache = view(hip_fixture("triton-3.9.0"));
    assert_ok(hip_dispatch(cache, "row_sums", "f32[4], f32[4], 0.5, 1, 16777215, 1, 1",
                           FAKE_HIP_GFX942, NULL));
    assert_contains(fake_hip_take_work(), "<<<[16777215, 1, 1]");
    assert_error(hip_dispatch(cache, "row_sums", "f32[4], f32[4], 0.5, 1, 16777216, 1, 1",
                              FAKE_HIP_GFX942, NULL),
                 TC_ERROR_NO_MATCH, "threads along x", "at most 4294967295");
    assert_no_work();
}

static void tritons_32_bit_offsets_are_not_exceeded(void **state)
{
    (void)state;
    tc_cache *cache = view(hip_fixture("triton-3.9.0"));
    tc_kernel *kernel = load(only_entry(cache, "row_sums"), FAKE_HIP_GFX942);
    struct call call = hip_call("f32[536870911], f32[5], 0.5, 1000, 5, 1, 1", FAKE_HIP_GFX942);
    assert_ok(tc_launch(kernel, call.args, call.count, NULL));
    assert_work(FAKE_HIP_GFX942, "default", ROW_SUMS_LAUNCH);
    call = hip_call("f32[2, 268435456], f32[5], 0.5, 1000, 5, 1, 1", FAKE_HIP_GFX942);
    assert_error(tc_launch(kernel, call.args, call.count, NULL), TC_ERROR_ARGUMENT,
                 "x takes 2 GiB or more");
    assert_status(tc_dispatch(cache, "row_sums", call.args, call.count, NULL), TC_ERROR_NO_MATCH);
    assert_no_work();
}

static void a_sequence_launches_step_by_step(void **state)
{
    (void)state;
    const char *path = new_cache();
    tc_refinement zeroing = TC_REFINEMENT_INIT;
    zeroing.signature = "zeroed out C";
    import_hip_entry(path, "library", "tilelang-cython", "matmul", &zeroing);
    import_hip_entry(path, "module", "triton-3.9.0", "row_sums", NULL);

    tc_sequence *sequence;
    struct call first = hip_call(MATMUL_ARGS, FAKE_HIP_GFX942);
    struct call second = hip_call(ROW_SUMS_ARGS, FAKE_HIP_GFX942);
    assert_ok(tc_new_sequence(view(path), &sequence));
    assert_ok(tc_sequence_set(sequence, 0, "library", first.args, first.count));
    assert_ok(tc_sequence_set(sequence, 1, "module", second.args, second.count));
    for (int round = 0; round < 2; round++) {
        assert_ok(tc_sequence_launch(sequence, fake_hip_stream(FAKE_HIP_GFX942)));
        assert_string_equal(fake_hip_take_work(),
                            "device 1, own stream: fill 66560 bytes at 0x30000000000 with 0\n"
                            "device 1, own stream: " MATMUL_LAUNCH
                            "device 1, own stream: " ROW_SUMS_LAUNCH);
    }
    assert_status(tc_sequence_launch(sequence, fake_hip_stream(0)), TC_ERROR_ARGUMENT);
    assert_no_work();
    assert_int_equal(fake_hip_device(), 0);
    tc_free_sequence(sequence);
}

static int set_up(void **state)
{
    (void)state;
    fake_hip_add_devices();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_launches_on_the_callers_stream),
        cmocka_unit_test(the_threads_device_and_capture_mode_stay_as_they_were),
        cmocka_unit_test(a_stream_must_be_the_devices),
        cmocka_unit_test(code_runs_only_on_its_own_architecture),
        cmocka_unit_test(tensors_must_be_within_the_kernels_reach),
        cmocka_unit_test(raw_pointers_go_to_the_current_device),
        cmocka_unit_test(the_runtimes_refusals_are_reported),
        cmocka_unit_test(a_grid_is_limited_by_its_threads),
        cmocka_unit_test(tritons_32_bit_offsets_are_not_exceeded),
        cmocka_unit_test(a_sequence_launches_step_by_step),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
