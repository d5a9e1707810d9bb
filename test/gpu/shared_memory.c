/* Launching a kernel that needs little shared memory never lowers another's limit. */
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"
#include "gpu/support/threads.h"

enum { THREADS = 2, SIZES = 2, LAUNCHES_PER_THREAD = 2000 };

struct team {
    tc_cache *cache;
    cudaStream_t streams[THREADS];
    const struct problem *problems[THREADS][SIZES];
};

static tc_status alternate_sizes(size_t thread, void *context)
{
    const struct team *team = context;
    tc_status status = TC_OK;
    for (size_t i = 0; i < LAUNCHES_PER_THREAD && status == TC_OK; i++) {
        const struct problem *problem = team->problems[thread][(thread + i) % SIZES];
        status = tc_dispatch(team->cache, "reverse", problem->args, problem->nargs,
                             team->streams[thread]);
    }
    return status;
}

static void two_threads_alternate_4_and_64_kib(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    import_as(path, "reverse", TC_WRITE_APPEND, "reverse_4k", "out Y");
    import_as(path, "reverse", TC_WRITE_APPEND, "reverse_64k", "out Y");
    struct team team = {.cache = open_cache(path)};
    for (size_t thread = 0; thread < THREADS; thread++) {
        team.streams[thread] = new_stream();
        team.problems[thread][0] = reverse_problem(1024);
        team.problems[thread][1] = reverse_problem(16384);
    }

    run_on_threads(THREADS, alternate_sizes, &team);

    assert_cuda(cudaDeviceSynchronize());
    for (size_t thread = 0; thread < THREADS; thread++) {
        assert_solved(team.problems[thread][0]);
        assert_solved(team.problems[thread][1]);
    }
    tc_close_cache(team.cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_threads_alternate_4_and_64_kib),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
