/* Entries of TileLang's nvrtc backend, as `make fixtures` saved them, with stand-ins for cubins. */
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "lib/harness/harness.h"
#include "support/cubin.h"

#define ROWS "f32[64, 32] cuda 0"
#define GEMM "gemm_dynamic", "gemm_dynamic_kernel(128, 128, 8, 4)"
#define RAGGED "ragged", "ragged_kernel(8, 8, 8, 8, 4, 4)"
#define STRIDED "strided_copy", "strided_copy_kernel(8, 8, 4, 4)"
#define DEPENDENT                                                                                  \
    "dependent_launch", "dependent_launch_kernel(8, 8) dependent_launch_kernel_1(8, 8)"

/* Returns the entry's directory. It has no manifest, so that a test may change its files. */
static const char *rebuild(const char *name, const char *kernels)
{
    char *source = format(
        "%s",
        shell_output(format("grep -rl --include=*.cu ' %s_kernel(' test/fixtures/nvrtc", name)));
    const char *entry = scratch_path("entry");
    copy_tree(dirname(source), entry);
    assert_int_equal(unlink(format("%s/manifest.json", entry)), 0);
    copy_file(stand_in_cubin("sm_90a", kernels), format("%s/kernel.cubin", entry));
    return entry;
}

static void assert_launches(const char *path, const char *types, const char *arguments,
                            const char *expected)
{
    const char *imported = new_cache();
    publish_entry(imported, "k", TC_WRITE_NEW, only_entry(view(path), NULL), NULL);
    const char *caches[] = {path, imported};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        assert_ok(launch_recorded(load(only_entry(view(caches[i]), NULL), 0), types, arguments));
        assert_string_equal(recorded_launches(), expected);
    }
}

static const char *refusal_of(const char *path)
{
    const char *refusal = tc_entry_describe(only_entry(view(path), NULL))->refusal;
    assert_non_null(refusal);
    assert_contains(refusal, "execution_backend=\"tvm_ffi\"");
    return refusal;
}

/* The launcher takes m before b, and the kernel takes b before m. */
static void sizes_reach_the_kernel_in_its_own_order(void **state)
{
    (void)state;
    assert_launches(rebuild(RAGGED), "ppppii",
                    "i32[4] cuda 0, f32[10] cuda 0, bool[5, 100000] cuda 0, f32[3] cuda 0",
                    "ragged_kernel [3, 1, 1] [1, 1, 1] 0 (d, c, a, b, 3, 5)");
}

static void a_stride_follows_the_arguments(void **state)
{
    (void)state;
    const char *path = rebuild(STRIDED);
    const char *expected = "strided_copy_kernel [5, 1, 1] [64, 1, 1] 0 (a, b, 5, 96)";
    assert_launches(path, "ppii", "f32[5, 64] cuda 0, f32[5, 64] cuda 0, 96", expected);

    /* Older releases use the names themselves. */
    shell_output(format("sed -i 's/_tl_arg_0/X/g; s/_tl_arg_1/Y/g; s/_tl_arg_2/m/g; "
                        "s/_tl_arg_3/pitch/g; s/= (\\(.*\\), )$/= \\1/' '%s/kernel.py'",
                        path));
    assert_launches(path, "ppii", "f32[5, 64] cuda 0, f32[5, 64] cuda 0, 96", expected);
}

static void tensor_maps_are_made_as_the_launcher_makes_them(void **state)
{
    (void)state;
    assert_launches(rebuild(GEMM), "mmpi",
                    "f16[300, 1024] cuda 0, f16[1024, 1024] cuda 0, f16[300, 1024] cuda 0",
                    "gemm_dynamic_kernel [8, 3, 1] [256, 1, 1] 98304 "
                    "(map(a type 6 swizzle 3 1024:0:64 300:2048:128), "
                    "map(b type 6 swizzle 3 1024:0:64 1024:2048:64), c, 300)");
}

static void an_early_start_is_kept_and_a_cache_window_is_not(void **state)
{
    (void)state;
    assert_launches(rebuild(DEPENDENT), "pp pp", ROWS ", " ROWS ", " ROWS,
                    "dependent_launch_kernel [64, 1, 1] [32, 1, 1] 0 (b, a)\n"
                    "dependent_launch_kernel_1 [64, 1, 1] [32, 1, 1] 0 (b, c) programmatic");
    assert_launches(rebuild("l2_window", "l2_window_kernel(8, 8)"), "pp", ROWS ", " ROWS,
                    "l2_window_kernel [64, 1, 1] [32, 1, 1] 0 (a, b)");
}

static void a_launcher_that_omits_an_attribute_is_refused(void **state)
{
    (void)state;
    assert_contains(refusal_of(rebuild("cluster_ranks", "cluster_ranks_kernel(8, 8)")), "clusters");
    assert_contains(refusal_of(rebuild("grid_sync", "grid_sync_kernel(8, 8, 8)")), "cooperative");
}

static void whatever_is_not_understood_is_refused(void **state)
{
    (void)state;
    static const char *const edits[][6] = {
        {RAGGED, "kernel.py", "config.hStream = stream", "for i in range(2):", "at 'for'"},
        {RAGGED, "kernel.py", "config.gridDimY = 1", "config.gridDimY = 4 >> 1", "expected"},
        {RAGGED, "kernel.py", "config.gridDimY = 1", "", "lacks"},
        {RAGGED, "kernel.py", "_tl_arg_4, _tl_arg_5, s", "_tl_arg_5, _tl_arg_4, s", "which symbol"},
        {STRIDED, "device_kernel.cu", "int pitch);", "int m_1);", "which symbol"},
        {STRIDED, "device_kernel.cu", ", int pitch);", ");", "other arguments"},
        {GEMM, "kernel.py", "OOBfill(0)", "OOBfill(1)", "padding"},
        {GEMM, "kernel.py", "DataType(6)", "DataType(11)", "unusual type"},
        {GEMM, "kernel.py", "_boxDim =", "_lowerCorner =", "im2col"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *path = rebuild(edits[i][0], edits[i][1]);
        replace_in_file(format("%s/%s", path, edits[i][2]), edits[i][3], edits[i][4]);
        assert_contains(refusal_of(path), edits[i][5]);
    }
}

static void a_launcher_that_has_lost_a_launch_is_refused(void **state)
{
    (void)state;
    const char *path = rebuild(DEPENDENT);
    const char *launcher = format("%s/kernel.py", path);
    const char *text = read_file(launcher, NULL);
    truncate_file(launcher, (size_t)(strstr(text, "num_attrs = 1") - text));
    assert_contains(refusal_of(path), "launches 1 of its 2 kernels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_reach_the_kernel_in_its_own_order),
        cmocka_unit_test(a_stride_follows_the_arguments),
        cmocka_unit_test(tensor_maps_are_made_as_the_launcher_makes_them),
        cmocka_unit_test(an_early_start_is_kept_and_a_cache_window_is_not),
        cmocka_unit_test(a_launcher_that_omits_an_attribute_is_refused),
        cmocka_unit_test(whatever_is_not_understood_is_refused),
        cmocka_unit_test(a_launcher_that_has_lost_a_launch_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
