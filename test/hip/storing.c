/* Adding HIP binaries to a cache, and what the tool then does with them. */
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "hip/fake_runtime/fake_hip.h"
#include "hip/support/fixtures.h"
#include "tool/support/tool.h"

#define ROW_SUMS_SIGNATURE "x: f32[m, n], out sums: f32[m], factor: f32"
#define ROW_SUMS_STEP "row_sums<<<m, 256, 16>>>(x, sums, factor, n, null, null)"

static tc_status try_code_object(const char *file, const char *launch, const char *target)
{
    tc_kernel_file added = {.path = file, ROW_SUMS_SIGNATURE, launch, target};
    return try_publish(current_cache(), "sums", TC_WRITE_REPLACE, added, NULL);
}

static void an_imported_entry_keeps_its_id_and_runs_from_a_bundle(void **state)
{
    (void)state;
    const char *producer = hip_fixture("tilelang-tvm_ffi");
    const tc_entry_info *original = tc_entry_describe(only_entry(view(producer), "matmul"));
    import_hip_entry(current_cache(), "matmul", "tilelang-tvm_ffi", "matmul", NULL);
    assert_ok(verify(current_cache()));

    const char *bundle = scratch_path("bundle");
    tool_succeeds("pack '%s' --target gfx942", bundle);
    const tc_entry_info *packed = tc_entry_describe(only_entry(view(bundle), "matmul"));
    assert_string_equal(packed->id, original->id);
    assert_string_equal(packed->abi, "tvm-ffi");
    assert_string_equal(packed->target, "gfx942");
    assert_ok(hip_dispatch(view(bundle), "matmul", MATMUL_ARGS, FAKE_HIP_GFX942, NULL));
    assert_string_equal(fake_hip_take_work(), "device 1, default stream: " MATMUL_LAUNCH);
}

static void measurements_choose_among_variants(void **state)
{
    (void)state;
    const char *path = current_cache();
    import_hip_entry(path, "scale", "tilelang-cython", "scale", NULL);
    import_hip_entry(path, "scale", "tilelang-tvm_ffi", "scale", NULL);
    const tc_entry **entries = list_entries(view(path), "scale");
    struct call call = hip_call(SCALE_ARGS, 0);
    for (int64_t i = 0; i < 2; i++) {
        const char *id = tc_entry_describe(entries[i])->id;
        add_timing(path, "scale", id, (struct timing){"Fake AMD GPU", "gfx90a", 3, 100 - i});
        const tc_entry *chosen;
        assert_ok(tc_lookup(view(path), "scale", call.args, call.count, &chosen));
        assert_string_equal(tc_entry_describe(chosen)->id, id);
    }
}

static void a_code_object_is_held_against_its_launch(void **state)
{
    (void)state;
    const char *file = hip_binary("triton-3.9.0", "row_sums");
    assert_error(try_code_object(file, NULL, NULL), TC_ERROR_ARGUMENT, "kernels are: row_sums");
    assert_error(try_code_object(file, "row_sums<<<m, 256>>>(x, sums, factor, n)", NULL),
                 TC_ERROR_ARGUMENT, "8, 8, 4, 4, 8, 8");
    assert_error(try_code_object(file, "row_sums<<<m, 256>>>(x, sums, x, n, null, null)", NULL),
                 TC_ERROR_ARGUMENT, "argument 3 of row_sums has 4 bytes");
    assert_error(
        try_code_object(file, "row_sums<<<m, 512>>>(x, sums, factor, n, null, null)", NULL),
        TC_ERROR_ARGUMENT, "at most 256");
    assert_error(try_code_object(file, ROW_SUMS_STEP " cluster [2, 1, 1]", NULL), TC_ERROR_ARGUMENT,
                 "cluster");
    assert_error(try_code_object(file, ROW_SUMS_STEP, "sm_90"), TC_ERROR_ARGUMENT,
                 "is for gfx942, not sm_90");

    assert_ok(try_code_object(file, ROW_SUMS_STEP, NULL));
    assert_ok(hip_dispatch(view(current_cache()), "sums", "f32[5, 1000], f32[5], 0.5",
                           FAKE_HIP_GFX942, NULL));
    assert_string_equal(fake_hip_take_work(), "device 1, default stream: " ROW_SUMS_LAUNCH);
}

static void an_offload_bundle_serves_as_a_module(void **state)
{
    (void)state;
    const char *bundle = scratch_path("scale.hsaco");
    shell_output(format("objcopy -O binary --only-section=.hip_fatbin '%s' '%s'",
                        hip_binary("tilelang-cython", "scale"), bundle));
    tc_kernel_file file = {.path = bundle,
                           .signature = "X: f16[m, 64], alpha: f32, Y: f32[m, 64]",
                           .launch = "scale_kernel<<<m, 64>>>(X, Y, alpha, m)"};
    publish_file(current_cache(), "scale", TC_WRITE_APPEND, file);
    assert_ok(hip_dispatch(view(current_cache()), "scale", SCALE_ARGS, 0, NULL));
    assert_string_equal(fake_hip_take_work(), "device 0, default stream: " SCALE_LAUNCH);
}

static void a_refined_triton_kernel_keeps_its_32_bit_offsets(void **state)
{
    (void)state;
    tool_succeeds("import '%s' --name sums --refine 'x: f32[m, width], out sums: f32[m]' --grid m",
                  dirname(format("%s", hip_binary("triton-3.9.0", "row_sums"))));
    tc_cache *cache = view(current_cache());
    assert_ok(
        hip_dispatch(cache, "sums", "f32[5, 1000], f32[5], 0.5, 1000", FAKE_HIP_GFX942, NULL));
    assert_string_equal(fake_hip_take_work(), "device 1, default stream: " ROW_SUMS_LAUNCH);
    assert_error(hip_dispatch(cache, "sums", "f32[536871, 1000], f32[536871], 0.5, 1000",
                              FAKE_HIP_GFX942, NULL),
                 TC_ERROR_NO_MATCH, "for 32-bit offsets, the span of x must be at most 536870911");
}

static const char *altered(const char *file, const char *old_text, const char *new_text)
{
    const char *copy = scratch_path("altered");
    size_t size;
    char *bytes = read_file(file, &size);
    char *found = memmem(bytes, size, old_text, strlen(old_text));
    assert_non_null(found);
    for (size_t i = 0; new_text[i] != '\0'; i++) {
        found[i] = new_text[i];
    }
    write_file(copy, bytes, size);
    return copy;
}

static tc_status try_library(const char *file, const char *target)
{
    tc_kernel_file added = {
        .path = file, "X: f16[m, 64], alpha: f32, Y: f32[m, 64]", .target = target};
    return try_publish(current_cache(), "scale", TC_WRITE_REPLACE, added, NULL);
}

static void device_code_that_we_cannot_read_is_refused(void **state)
{
    (void)state;
    const char *library = hip_binary("tilelang-cython", "scale");
    assert_error(try_library(altered(library, "__CLANG_OFF", "CCOB"), NULL), TC_ERROR_UNSUPPORTED,
                 "--no-offload-compress");
    assert_error(try_library(altered(library, "BUNDLE__", "BUNDLE__a count and an offset"), NULL),
                 TC_ERROR_CORRUPT, "offload bundle is damaged");
    assert_error(try_library(altered(library, "--gfx90a", "--gfx9-g"), NULL), TC_ERROR_UNSUPPORTED,
                 "no single GPU");
    const char *object = hip_binary("triton-3.9.0", "row_sums");
    assert_error(try_code_object(altered(object, "\xa5.args", "\xc1"), ROW_SUMS_STEP, NULL),
                 TC_ERROR_CORRUPT, "metadata");
}

static void a_wrapper_of_a_rocm_library_needs_an_amd_target(void **state)
{
    (void)state;
    const char *wrapper =
        compile_kernel("int hipblasSgemm(void); int call(void) { return hipblasSgemm(); }");
    assert_error(try_library(wrapper, NULL), TC_ERROR_ARGUMENT, "calls ROCm", "gfx942");
    assert_error(try_library(wrapper, "sm_90"), TC_ERROR_ARGUMENT, "calls ROCm");
    assert_error(try_library(wrapper, "gfx942,sm_90"), TC_ERROR_ARGUMENT, "a variant for each");
    assert_ok(try_library(wrapper, "gfx90a,gfx942"));
    assert_string_equal(tc_entry_describe(only_entry(view(current_cache()), "scale"))->target,
                        "gfx942,gfx90a");
    assert_ok(
        try_library(compile_kernel("int hippo(void); int call(void) { return hippo(); }"), NULL));
}

static void the_tool_lists_and_checks_but_does_not_run(void **state)
{
    (void)state;
    import_hip_entry(current_cache(), "scale", "tilelang-cython", "scale", NULL);
    assert_string_equal(json_at(tool_succeeds("ls --json"), "0.target"), "gfx90a");
    assert_contains(tool_succeeds("show scale --code"), "tc_rocm_tensor(");
    tool_succeeds("check scale --target gfx90a m=1..64");
    assert_contains(tool_fails("run scale m=3 alpha=1"), "built for AMD GPUs", "from a program");
    assert_contains(tool_fails("bench scale m=3 alpha=1"), "built for AMD GPUs");
}

static void doctor_examines_a_machine_with_amd_gpus(void **state)
{
    (void)state;
    import_hip_entry(current_cache(), "scale", "tilelang-cython", "scale", NULL);
    assert_int_equal(setenv("LD_LIBRARY_PATH", build_path("test/hip/fake_runtime"), 1), 0);
    assert_int_equal(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    assert_contains(tool_reports_failure("doctor --json").out, "hipErrorNoDevice",
                    "need an AMD GPU");

    assert_int_equal(setenv("FAKE_HIP_DEVICES", "1", 1), 0);
    const char *report = tool_reports_failure("doctor --load --json").out;
    assert_string_equal(json_at(report, "gpus.0.target"), "gfx90a");
    assert_string_equal(json_at(report, "names.0.runs_on"), "[\"0\"]");
    assert_contains(report, "no variant runs on Fake AMD GPU (gfx942)");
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
        tool_test(an_imported_entry_keeps_its_id_and_runs_from_a_bundle),
        tool_test(measurements_choose_among_variants),
        tool_test(a_code_object_is_held_against_its_launch),
        tool_test(an_offload_bundle_serves_as_a_module),
        tool_test(a_refined_triton_kernel_keeps_its_32_bit_offsets),
        tool_test(device_code_that_we_cannot_read_is_refused),
        tool_test(a_wrapper_of_a_rocm_library_needs_an_amd_target),
        tool_test(the_tool_lists_and_checks_but_does_not_run),
        tool_test(doctor_examines_a_machine_with_amd_gpus),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
