/* A launch that needs little shared memory never lowers the limit for another. */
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
        status =
            tc_dispatch(team->cache, "k", problem->args, problem->nargs, team->streams[thread]);
    }
    return status;
}

/* Solves problems of 4 and of 64 KiB with the name "k" of that cache. */
static void assert_threads_can_alternate(const char *path, struct problem *(*problem_of)(int64_t))
{
    struct team team = {.cache = open_cache(path)};
    for (size_t thread = 0; thread < THREADS; thread++) {
        team.streams[thread] = new_stream();
        team.problems[thread][0] = problem_of(1024);
        team.problems[thread][1] = problem_of(16384);
    }

    run_on_threads(THREADS, alternate_sizes, &team);

    assert_cuda(cudaDeviceSynchronize());
    for (size_t thread = 0; thread < THREADS; thread++) {
        assert_solved(team.problems[thread][0]);
        assert_solved(team.problems[thread][1]);
    }
    tc_close_cache(team.cache);
}

static void two_threads_alternate_4_and_64_kib(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    import_as(path, "k", TC_WRITE_APPEND, "reverse_4k", "out Y");
    import_as(path, "k", TC_WRITE_APPEND, "reverse_64k", "out Y");
    assert_threads_can_alternate(path, reverse_problem);
}

static struct problem *addition_of(int64_t length)
{
    return add_problem(random_vector(TC_F32, length), 2, 1);
}

/* The limit belongs to a function, so this is where a launch could lower it under another. */
static void two_threads_alternate_them_on_one_function(void **state)
{
    (void)state;
    require_gpu();
    const char *path = scratch_path("cache");
    const tc_kernel_file file = {
        .path = build_path("test/kernels/add.cubin"),
        .signature = ADDER_SIGNATURE,
        .launch = "add_through_shared<<<1, 256, n * 4>>>(x, y, amount, n)",
    };
    publish_file(path, "k", TC_WRITE_NEW, file);
    assert_threads_can_alternate(path, addition_of);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_threads_alternate_4_and_64_kib),
        cmocka_unit_test(two_threads_alternate_them_on_one_function),
    };
    return run_on_each_backend(tests, COUNT_OF(tests));
}
