/* importing.md, as written, with the newest TileLang. The GPU's kernel is built but not run. */
#include <stdlib.h>

#include "support/installation.h"
#include "support/pages.h"
#include "support/test.h"

#define PAGE "docs/importing.md"

static const char *directory;

static int set_up(void **state)
{
    (void)state;
    use_installed_copy();
    directory = scratch_directory();
    write_text(format("%s/scale.py", directory), page_block(PAGE, "python", "cython"));
    write_text(format("%s/scale_gpu.py", directory), page_block(PAGE, "python", "sm_90a"));
    copy_file("docs/examples/launch.c", format("%s/launch.c", directory));
    copy_file("docs/examples/launch.cu", format("%s/launch.cu", directory));
    return 0;
}

static const char *run_step(const char *fragment)
{
    if (!getenv("TILELANG_PYTHON") || !getenv("TILELANG_PACKAGES")) {
        skip_because("TILELANG_PYTHON and TILELANG_PACKAGES are not set; use make test-producers");
    }
    return run_block(directory, format("export PATH=\"${TILELANG_PYTHON%%/*}:$PATH\"\n"
                                       "export PYTHONPATH=\"$TILELANG_PACKAGES\"\n%s",
                                       page_block(PAGE, "sh", fragment)));
}

static void the_cpu_kernel_runs_from_c(void **state)
{
    (void)state;
    run_step("scale.py");
    assert_string_equal(run_step("./launch kernels"), page_block(PAGE, "text", "correct"));
}

static void the_gpu_kernel_becomes_a_second_variant(void **state)
{
    (void)state;
    require_program("nvcc");
    run_step("scale_gpu.py");
    const char *doctor = format("LD_LIBRARY_PATH='%s' tilecache --cache kernels doctor --load",
                                build_path("test/support/fake_driver"));
    assert_contains(run_block(directory, doctor), "host, GPU 0");
    assert_contains(run_step("./launch kernels"), "correct");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_kernel_runs_from_c),
        cmocka_unit_test(the_gpu_kernel_becomes_a_second_variant),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
