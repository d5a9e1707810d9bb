/* Libraries of every TileLang release and backend run side by side, though they share names. */
#include "gpu/support/gpu.h"
#include "gpu/support/problem.h"

static void the_same_kernel_runs_from_every_release(void **state)
{
    (void)state;
    require_gpu();
    const char **paths = find_files(build_path("caches/tilelang-*/cache"));
    assert_non_null(paths[0]);
    cudaStream_t stream = new_stream();
    for (size_t i = 0; paths[i]; i++) {
        print_message("%s\n", paths[i]);
        tc_cache *cache = open_cache(paths[i]);
        const struct problem *problem = affine_problem(77);
        assert_ok(launch(load_for(cache, "affine", problem), problem, stream));
        assert_cuda(cudaStreamSynchronize(stream));
        assert_solved(problem);
        tc_close_cache(cache);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_kernel_runs_from_every_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
