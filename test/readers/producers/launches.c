/*
 * Runs the host code that TileLang's default backend has just generated, on the fake driver. What
 * it should launch follows from each kernel's definition: TileLang sorts the arguments by name.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "lib/harness/harness.h"
#include "readers/producers/support/written_cache.h"

#define ROWS "f32[64, 32] cuda 0"
#define STAGE "f32[128, 64] cuda 0"
#define FOUR_STAGES STAGE ", " STAGE ", " STAGE ", " STAGE
#define GEMM_ARGUMENTS "f16[300, 1024] cuda 0, f16[1024, 1024] cuda 0, f16[300, 1024] cuda 0"
#define GEMM_MAPS                                                                                  \
    "(map(a type 6 swizzle 3 1024:0:64 300:2048:128), "                                            \
    "map(b type 6 swizzle 3 1024:0:64 1024:2048:64), c, 300)"

struct expectation {
    const char *kernel;
    const char *arguments; /* whose memory is then called a, b, c... */
    const char *types;
    const char *launches;
};

static const struct expectation expectations[] = {
    {"affine", "f16[7, 64] cuda 0, 1.5, bf16[64] cuda 0, -3, f32[7, 64] cuda 0", "pppfii",
     "affine_kernel [7, 1, 1] [64, 1, 1] 0 (c, a, e, 1.5, 7, -3)"},
    {"affine", "pointer, 2, pointer, 1, pointer, 9", "pppfii",
     "affine_kernel [9, 1, 1] [64, 1, 1] 0 (c, a, e, 2, 9, 1)"},
    {"affine", "f16[0, 64] null cuda 0, 1, bf16[64] cuda 0, 1, f32[0, 64] null cuda 0", "", ""},
    {"ragged", "i32[4] cuda 0, f32[10] cuda 0, bool[5, 100000] cuda 0, f32[3] cuda 0", "ppppii",
     "ragged_kernel [3, 1, 1] [1, 1, 1] 0 (d, c, a, b, 3, 5)"},
    {"strided_copy", "f32[5, 64] strides [96, 1] cuda 0, f32[5, 64] cuda 0", "ppii",
     "strided_copy_kernel [5, 1, 1] [64, 1, 1] 0 (a, b, 5, 96)"},
    {"strided_copy", "f32[5, 64] cuda 0, f32[5, 64] cuda 0", "ppii",
     "strided_copy_kernel [5, 1, 1] [64, 1, 1] 0 (a, b, 5, 64)"},
    {"reverse_64k", "f32[16384] cuda 0, f32[16384] cuda 0", "pp",
     "reverse_64k_kernel [1, 1, 1] [256, 1, 1] 65536 (a, b)"},
    {"gemm_dynamic", GEMM_ARGUMENTS, "mmpi",
     "gemm_dynamic_kernel [8, 3, 1] [256, 1, 1] 98304 " GEMM_MAPS},
    {"gemm_returning", GEMM_ARGUMENTS, "mmpi",
     "gemm_returning_kernel [8, 3, 1] [256, 1, 1] 98304 " GEMM_MAPS},
    {"gemm_dynamic", "f16[0, 1024] cuda 0, f16[1024, 1024] cuda 0, f16[0, 1024] cuda 0", "", ""},
    {"three_stages", FOUR_STAGES ", " STAGE ", 0.25, " FOUR_STAGES ", " FOUR_STAGES,
     "ppppf pppp pppp",
     "three_stages_kernel [128, 1, 1] [64, 1, 1] 0 (d, b, a, k, 0.25)\n"
     "three_stages_kernel_1 [128, 1, 1] [64, 1, 1] 0 (g, l, k, e)\n"
     "three_stages_kernel_2 [128, 1, 1] [64, 1, 1] 0 (l, n, i, j)"},
    {"mixed_extremes", "f32[6] cuda 0, f32[6, 2] cuda 0, f16[6] cuda 0", "pppi",
     "mixed_extremes_kernel [6, 1, 1] [1, 1, 1] 0 (a, c, b, 6)"},
    {"cluster_ranks", "f32[8, 32] cuda 0, f32[8, 32] cuda 0", "pp",
     "cluster_ranks_kernel [8, 1, 1] [32, 1, 1] 0 (a, b) cluster [4, 1, 1]"},
    {"grid_sync", ROWS ", " ROWS ", " ROWS, "ppp",
     "grid_sync_kernel [64, 1, 1] [32, 1, 1] 0 (b, a, c) cooperative"},
    {"dependent_launch", ROWS ", " ROWS ", " ROWS, "pp pp",
     "dependent_launch_kernel [64, 1, 1] [32, 1, 1] 0 (b, a)\n"
     "dependent_launch_kernel_1 [64, 1, 1] [32, 1, 1] 0 (b, c) programmatic"},
    {"global_scratch", "f32[3, 32] cuda 0, f32[3, 32] cuda 0, workspace 768", "pppi pppi",
     "global_scratch_kernel [3, 1, 1] [32, 1, 1] 0 (a, c, c+512, 3)\n"
     "global_scratch_kernel_1 [3, 1, 1] [32, 1, 1] 0 (b, c, c+512, 3)"},
    {"l2_window", ROWS ", " ROWS, "pp", "l2_window_kernel [64, 1, 1] [32, 1, 1] 0 (a, b)"},
};

static void check(const char *path, const struct expectation *expected)
{
    tc_stream stream = fake_stream(fake_primary_context(0));
    struct call call = call_of(expected->arguments);
    record_launches(expected->types);
    name_arguments(call);
    assert_ok(tc_dispatch(view(path), expected->kernel, call.args, call.count, stream));
    assert_string_equal(recorded_launches(), expected->launches);
    if (expected->launches[0] != '\0') {
        assert_ptr_equal(last_launch().stream, stream);
    }
}

static void launches_are_as_defined(void **state)
{
    const struct written_cache *written = *state;
    size_t checked = 0;
    for (size_t i = 0; i < COUNT_OF(expectations); i++) {
        const char *kernel = expectations[i].kernel;
        if (count_written(written, kernel) == 0) {
            continue;
        }
        const char *imported = new_cache();
        import_entry(imported, kernel, only_entry(view(written->path), kernel), NULL);
        check(written->path, &expectations[i]);
        check(imported, &expectations[i]);
        checked++;
    }
    assert_true(checked >= 6);
}

static void the_host_code_has_the_last_word(void **state)
{
    const struct written_cache *written = *state;
    const char *path = new_cache();
    import_entry(path, "k", only_entry(view(written->path), "strided_copy"), "Y: strides [t, 1]");
    record_launches("");
    assert_error(dispatch(view(path), "k", "f32[5, 64] cuda 0, f32[5, 64] strides [80, 1] cuda 0"),
                 TC_ERROR_ARGUMENT, "host code refused", "Y", "strides[0]");
    assert_string_equal(recorded_launches(), "");
}

static void check_after_real_runtime(void *context)
{
    const struct written_cache *written = context;
    const char *release =
        format("%.*s", (int)(strrchr(written->name, '-') - written->name), written->name);
    const char *runtime =
        format("%s/../../../packages/%s/tvm_ffi/lib/libtvm_ffi.so", written->path, release);
    check(written->path, &expectations[0]);
    assert_null(dlsym(RTLD_DEFAULT, "TVMFFIFunctionCall"));
    assert_non_null(dlopen(runtime, RTLD_NOW | RTLD_GLOBAL));
    assert_non_null(dlsym(RTLD_DEFAULT, "TVMFFIFunctionCall"));
    check(written->path, &expectations[0]);
    check(written->path, &expectations[3]);
}

/* It goes first, and in a child, so that one kernel loads before that runtime and one after. */
static void a_real_tvm_ffi_in_the_process_changes_nothing(void **state)
{
    run_in_child(check_after_real_runtime, *state);
}

static void needs_nvcc(void **state)
{
    (void)state;
    skip_because("the default backend's caches need nvcc");
}

int main(void)
{
    int failures = 0;
    bool found = false;
    const char *directories = getenv("WRITTEN_CACHES");
    for (char *rest = directories ? format("%s", directories) : NULL; rest;) {
        const char *directory = strsep(&rest, " ");
        struct CMUnitTest tests[] = {
            cmocka_unit_test(a_real_tvm_ffi_in_the_process_changes_nothing),
            cmocka_unit_test(launches_are_as_defined),
            cmocka_unit_test(the_host_code_has_the_last_word),
        };
        if (strstr(basename(directory), "-tvm_ffi")) {
            failures += run_tests_on(read_written_cache(directory), tests, COUNT_OF(tests));
            found = true;
        }
    }
    const struct CMUnitTest skipped[] = {cmocka_unit_test(needs_nvcc)};
    return found ? failures != 0 : cmocka_run_group_tests(skipped, NULL, NULL);
}
