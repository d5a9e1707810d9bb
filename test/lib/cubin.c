/* Cubins and their launch descriptions, as the fake driver sees them launched. */
#include "support/cubin.h"
#include "base/text.h"
#include "lib/harness/harness.h"

#define SCALE "x: f32[n], out y: f32[n], alpha: f32"
#define SCALE_LAUNCH "scale<<<ceildiv(n, 256), 256>>>(x, y, alpha, n)"
#define SCALE_PARAMS "scale(8, 8, 4, 4)"

static tc_status try_add(const char *path, const char *cubin, const char *signature,
                         const char *recipe)
{
    const tc_kernel_file file = {.path = cubin, .signature = signature, .launch = recipe};
    return try_publish(path, "k", TC_WRITE_NEW, file, NULL);
}

static const tc_entry *entry_of(const char *kernels, const char *signature, const char *recipe)
{
    const char *path = new_cache();
    assert_ok(try_add(path, stand_in_cubin("sm_90a", kernels), signature, recipe));
    return only_entry(view(path), "k");
}

static void arguments_and_sizes_come_from_the_call(void **state)
{
    (void)state;
    const tc_entry *entry = entry_of(SCALE_PARAMS, SCALE, SCALE_LAUNCH);
    assert_ok(launch_recorded(load(entry, 0), "ppfi", "f32[257] cuda 0, f32[257] cuda 0, 1.5"));
    assert_string_equal(recorded_launches(), "scale [2, 1, 1] [256, 1, 1] 0 (a, b, 1.5, 257)");
    assert_string_equal(tc_entry_describe(entry)->target, "sm_90a");
    assert_string_equal(tc_entry_describe(entry)->abi, "cubin");
    assert_null(tc_entry_describe(entry)->cpu);
}

static void every_kind_of_argument_and_attribute(void **state)
{
    (void)state;
    const tc_entry *entry = entry_of(
        "first(128, 8, 8, 2, 8) second(8, 8)",
        "A: bf16[m, 64] strides [s, 1], h: f16, d: f64, workspace w: u8[m]",
        "first<<<[m, 4], [32, 4, 2], m * 25600>>>(tensormap(A, [16, 32], 64), null, i64(-m "
        "* s), h, d)"
        "programmatic cluster [4, 4]; second<<<1, 1>>>(w, A) cooperative;");
    assert_ok(launch_recorded(load(entry, 0), "mplhd pp",
                              "bf16[8, 64] strides [80, 1] cuda 0, 1.0, 0.25, workspace 8"));
    assert_string_equal(recorded_launches(),
                        "first [8, 4, 1] [32, 4, 2] 204800 "
                        "(map(a type 9 swizzle 2 64:0:32 8:160:16), null, -640, 0x3c00, 0.25) "
                        "cluster [4, 4, 1] programmatic\n"
                        "second [1, 1, 1] [1, 1, 1] 0 (d, a) cooperative");
}

static void the_description_is_canonical(void **state)
{
    (void)state;
    const char *canonical =
        "k<<<[2, n], 32>>>(x, i8(3), tensormap(x, [8], 0), null) cluster 2 cooperative";
    const char *spellings[] = {
        canonical,
        "\xef\xbb\xbf k <<< [2,(n),1], [32], 0 >>>\r\n(x, int8(3), tensormap(x, [8]), NULL)"
        " cooperative cluster [2, 1];"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const tc_entry *entry = entry_of("k(8, 1, 128, 8)", "x: f32[n]", spellings[i]);
        assert_string_equal(tc_entry_describe(entry)->launch, canonical);
    }
}

static void a_description_must_fit_the_cubin(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, "its kernels are: scale, other"},
        {"scal<<<1, 1>>>()", "no kernel called scal; its kernels are: scale, other"},
        {"scale<<<1, 1>>>(x, y, alpha)",
         "takes 4 arguments, but is given 3; their sizes in bytes are 8, 8, 4, 4"},
        {"scale<<<1, 1, 0, stream>>>(x, y, alpha, n)", "its stream, so leave it out"},
        {"scale<<<1, 1>>>(x, alpha, y, n)", "argument 2 of scale has 8 bytes, but is given 4"},
        {"scale<<<1, 1>>>(x, y, alpha, i64(n))", "argument 4 of scale has 4 bytes"},
        {"scale<<<m, 1>>>(x, y, alpha, n)", "no such integer or symbol at column 9"},
        {"scale<<<1, 1>>>(x, y, alpha, 7)", "as in i32(4)"},
        {"scale<<<1, 1>>>(x, y, 0.5, n)", "f32(0.5)"},
        {"scale<<<1, 1>>>(x, y, real(1), n)", "or a type, as in"},
        {"scale<<<[1, 1, 1, 1], 1>>>()", "expected ']'"},
        {"scale<<1, 1>>()", "expected '<<<'"},
        {"other<<<1, 1>>>() quickly", "expected cluster"},
        {"other<<<1, 1>>>(tensormap(alpha, [1]))", "expected a tensor"},
        {"other<<<1, 1>>>(tensormap(x, [257]))", "from 1 to 256"},
        {"other<<<1, 1>>>(tensormap(x, [8], 16))", "0, 32, 64 or 128"},
        {"other<<<1, 1>>>(tensormap(x, [6]))", "has 24 bytes; make that a multiple of 16"},
        {"other<<<1, 1>>>(tensormap(x, [32], 64))", "has 128 bytes; keep it within the swizzle"},
        {"", "the name of a kernel"},
    };
    const char *cubin = stand_in_cubin("sm_90", SCALE_PARAMS " other()");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error(try_add(new_cache(), cubin, SCALE, cases[i][0]), TC_ERROR_ARGUMENT,
                     cases[i][1]);
    }
}

static void an_empty_grid_launches_nothing(void **state)
{
    (void)state;
    const tc_entry *entry = entry_of("k(128)", "x: f32[n]", "k<<<[1, n], 32>>>(tensormap(x, [8]))");
    assert_ok(launch_recorded(load(entry, 0), "m", "f32[0] null cuda 0"));
    assert_string_equal(recorded_launches(), "");
}

static cu_result refuse_second_map(const char *function)
{
    static int count;
    return same_text(function, "cuTensorMapEncodeTiled") && ++count % 2 == 0
               ? FAKE_ERROR_INVALID_VALUE
               : DRIVER_SUCCESS;
}

static void only_a_kernel_failure_leaves_work_behind(void **state)
{
    (void)state;
    const char *two = "k<<<a, 1>>>(tensormap(x, [4])); k<<<1, 1>>>(tensormap(x, [8]))";
    tc_kernel *kernel = load(entry_of("k(128)", "x: f32[16], a: i32", two), 0);
    fake_intercept(refuse_second_map);
    assert_error(launch_recorded(kernel, "", "f32[16] cuda 0, 1"), TC_ERROR_KERNEL,
                 "x: cuTensorMap");
    assert_string_equal(recorded_launches(), "k [1, 1, 1] [1, 1, 1] 0 ()");
    fake_intercept(NULL);

    fake_fail("cuTensorMapEncodeTiled", FAKE_ERROR_INVALID_VALUE);
    assert_error(launch_recorded(kernel, "", "f32[16] cuda 0, 0"), TC_ERROR_ARGUMENT,
                 "x: cuTensorMap");
    assert_string_equal(recorded_launches(), "");
    kernel = load(entry_of("k(128)", "zeroed out x: f32[16], a: i32", two), 0);
    assert_status(launch_recorded(kernel, "", "f32[16] cuda 0, 0"), TC_ERROR_KERNEL);
    fake_fail("cuTensorMapEncodeTiled", DRIVER_SUCCESS);

    fake_fail("cuLaunchKernelEx", FAKE_ERROR_INVALID_VALUE);
    assert_error(launch(kernel, "f32[16] cuda 0, 7"), TC_ERROR_KERNEL, "grid [7, 1, 1]",
                 "cuLaunchKernelEx");
    fake_fail("cuLaunchKernelEx", DRIVER_SUCCESS);
}

static void a_tensor_map_is_encoded_once_for_the_same_tensor(void **state)
{
    (void)state;
    tc_kernel *kernel = load(
        entry_of("k(128)", "x: f32[m, n] strides [s, t]", "k<<<1, 1>>>(tensormap(x, [8, 8]))"), 0);
    struct call call = call_of("f32[8, 16] cuda 0");
    int64_t *shape = (int64_t *)call.args[0].value.tensor->shape;
    long before = fake_calls("cuTensorMapEncodeTiled");
    record_launches("m m m");
    name_arguments(call);
    for (int i = 0; i < 3; i++) {
        shape[0] = i < 2 ? 8 : 9;
        assert_ok(tc_launch(kernel, call.args, call.count, NULL));
    }
    assert_string_equal(recorded_launches(),
                        "k [1, 1, 1] [1, 1, 1] 0 (map(a type 7 swizzle 0 16:0:8 8:64:8))\n"
                        "k [1, 1, 1] [1, 1, 1] 0 (map(a type 7 swizzle 0 16:0:8 8:64:8))\n"
                        "k [1, 1, 1] [1, 1, 1] 0 (map(a type 7 swizzle 0 16:0:8 9:64:8))");
    assert_int_equal(fake_calls("cuTensorMapEncodeTiled") - before, 2);

    assert_error(launch(kernel, "f32[8, 15] cuda 0"), TC_ERROR_LAYOUT, "stride 0 of x",
                 "multiple of 16");
    assert_error(launch(kernel, "f32[8, 8] strides [16, 2] cuda 0"), TC_ERROR_LAYOUT,
                 "last stride");
}

static void note_map_flags(const struct fake_launch *launch, void *flags)
{
    *(uint64_t *)flags = ((const struct fake_tensor_map *)launch->params[0])->flags;
}

static void a_small_tensors_map_is_mended_for_older_drivers(void **state)
{
    (void)state;
    tc_kernel *kernel =
        load(entry_of("k(128)", "x: f32[m, 64]", "k<<<1, 1>>>(tensormap(x, [8, 8]))"), 0);
    uint64_t flags = 0;
    fake_watch_launches(note_map_flags, &flags);
    assert_ok(launch(kernel, "f32[511, 64] cuda 0"));
    assert_int_equal(~flags, 1 << 21);
    assert_ok(launch(kernel, "f32[512, 64] cuda 0"));
    assert_int_equal(~flags, 0);
    fake_watch_launches(NULL, NULL);
}

static void a_module_is_loaded_once_for_each_device(void **state)
{
    (void)state;
    const char *path = new_cache();
    assert_ok(try_add(path, stand_in_cubin("sm_90", "k()"), "", "k<<<1, 1>>>()"));
    long before = fake_calls("cuModuleLoadData");
    for (int i = 0; i < 4; i++) {
        int device = i % 2;
        tc_stream stream = fake_stream(fake_primary_context(device));
        record_launches("");
        assert_ok(tc_launch(load(only_entry(view(path), "k"), device), NULL, 0, stream));
        assert_ptr_equal(last_launch().context, fake_primary_context(device));
        assert_ptr_equal(last_launch().stream, stream);
    }
    assert_int_equal(fake_calls("cuModuleLoadData") - before, 2);
}

static void a_cubin_too_new_for_the_driver_is_unsupported(void **state)
{
    (void)state;
    const tc_entry *entry = entry_of(SCALE_PARAMS, SCALE, SCALE_LAUNCH);
    fake_fail("cuModuleLoadData", DRIVER_ERROR_INVALID_IMAGE);
    assert_error(try_load(entry, 0), TC_ERROR_UNSUPPORTED, "update the driver");
    fake_fail("cuModuleLoadData", DRIVER_SUCCESS);
    assert_ok(try_load(entry, 0));
}

static void what_nvcc_writes_is_read(void **state)
{
    (void)state;
    if (run_shell("nvcc --version").status != 0) {
        skip_because("there is no nvcc");
    }
    const char *source = scratch_path("k.cu");
    write_text(source,
               "extern \"C\" __global__ void k(float *x, short s, double d) { *x = s + d; }");
    static const char *const targets[] = {"sm_80", "sm_90", "sm_90a"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *cubin = scratch_path("k.cubin");
        const char *path = new_cache();
        const char *signature = "x: f32[1], s: i16, d: f64";
        shell_output(format("nvcc -cubin -arch=%s '%s' -o '%s'", targets[i], source, cubin));
        assert_error(try_add(path, cubin, signature, "k<<<1, 1>>>(x, d, s)"), TC_ERROR_ARGUMENT,
                     "argument 2 of k has 2 bytes");
        assert_ok(try_add(path, cubin, signature, "k<<<1, 1>>>(x, s, d)"));
        assert_string_equal(tc_entry_describe(only_entry(view(path), "k"))->target, targets[i]);
    }
}

static void the_stride_of_a_single_row_does_not_matter_to_a_map(void **state)
{
    (void)state;
    const tc_entry *entry =
        entry_of("k(128)", "x: f32[m, n] strides [s, 1]", "k<<<1, 1>>>(tensormap(x, [8, 8]))");
    assert_ok(launch_recorded(load(entry, 0), "m", "f32[1, 15] cuda 0"));
    assert_contains(recorded_launches(), "15:0:8 1:64:8");
    assert_ok(launch_recorded(load(entry, 0), "m", "f32[1, 16] strides [1, 1] cuda 0"));
    assert_contains(recorded_launches(), "16:0:8 1:64:8");

    entry = entry_of("k(128)", "x: f32[m, n] strides [s, 1] where s: i64",
                     "k<<<1, 1>>>(tensormap(x, [8, 8]))");
    assert_ok(launch_recorded(load(entry, 0), "m", "f32[1, 16] strides [1099511627776, 1] cuda 0"));
    assert_contains(recorded_launches(), "16:0:8 1:64:8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_sizes_come_from_the_call),
        cmocka_unit_test(every_kind_of_argument_and_attribute),
        cmocka_unit_test(the_description_is_canonical),
        cmocka_unit_test(a_description_must_fit_the_cubin),
        cmocka_unit_test(an_empty_grid_launches_nothing),
        cmocka_unit_test(only_a_kernel_failure_leaves_work_behind),
        cmocka_unit_test(a_tensor_map_is_encoded_once_for_the_same_tensor),
        cmocka_unit_test(a_small_tensors_map_is_mended_for_older_drivers),
        cmocka_unit_test(a_module_is_loaded_once_for_each_device),
        cmocka_unit_test(a_cubin_too_new_for_the_driver_is_unsupported),
        cmocka_unit_test(what_nvcc_writes_is_read),
        cmocka_unit_test(the_stride_of_a_single_row_does_not_matter_to_a_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
