/* Every workload gives the reference result, from either kind of cache, however it is launched. */
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"
#include "gpu/support/threads.h"

enum { THREADS = 8, LAUNCHES_PER_THREAD = 4 };

struct workload {
    const char *kernel;
    const char *refinement; /* given when it is imported */
    int64_t m;              /* of a GEMM */
    const struct problem *problem;
};

static struct workload workloads[] = {
    {.kernel = "gemm", .refinement = "out C", .m = 1024},
    {.kernel = "gemm_dynamic", .refinement = "out C", .m = 1},
    {.kernel = "gemm_dynamic", .refinement = "out C", .m = 100},
    {.kernel = "gemm_dynamic", .refinement = "out C", .m = 4096},
    {.kernel = "three_stages", .refinement = "out Scores, out Mixed, out Out"},
};

/* A way to launch a kernel and check what it wrote. */
struct method {
    const char *name;
    void (*run)(tc_cache *cache, const char *kernel, const struct problem *problem);
};

static void on_default_stream(tc_cache *cache, const char *kernel, const struct problem *problem)
{
    assert_ok(launch(load_for(cache, kernel, problem), problem, NULL));
    assert_solved(problem);
}

static void on_own_stream(tc_cache *cache, const char *kernel, const struct problem *problem)
{
    cudaStream_t stream = new_stream();
    assert_ok(launch(load_for(cache, kernel, problem), problem, stream));
    assert_cuda(cudaStreamSynchronize(stream));
    assert_solved(problem);
}

static void by_dispatch(tc_cache *cache, const char *kernel, const struct problem *problem)
{
    /* The second call takes the remembered choice, and the third any remembered launches. */
    for (int call = 0; call < 3; call++) {
        poison_outputs(problem);
        assert_ok(tc_dispatch(cache, kernel, problem->args, problem->nargs, NULL));
        assert_solved(problem);
    }
}

static void in_graph(tc_cache *cache, const char *kernel, const struct problem *problem)
{
    tc_kernel *loaded = load_for(cache, kernel, problem);
    cudaStream_t stream = new_stream();
    begin_capture(stream);
    assert_ok(launch(loaded, problem, stream));
    cudaGraphExec_t graph = end_capture(stream, problem->kernel_count);
    assert_cuda(cudaDeviceSynchronize());
    assert_untouched(problem);

    replay(graph, stream);
    assert_solved(problem);
}

struct team {
    tc_cache *cache;
    const char *kernel;
    cudaStream_t streams[THREADS];
    const struct problem *attempts[THREADS][LAUNCHES_PER_THREAD];
};

static tc_status look_up_load_and_launch(size_t thread, void *context)
{
    const struct team *team = context;
    const struct problem *const *attempts = team->attempts[thread];
    const tc_entry *entry = NULL;
    tc_kernel *kernel = NULL;
    tc_status status =
        tc_lookup(team->cache, team->kernel, attempts[0]->args, attempts[0]->nargs, &entry);
    if (status == TC_OK) {
        status = tc_load(entry, 0, &kernel);
    }
    for (size_t i = 0; i < LAUNCHES_PER_THREAD && status == TC_OK; i++) {
        status = launch(kernel, attempts[i], team->streams[thread]);
    }
    return status;
}

static void from_threads(tc_cache *cache, const char *kernel, const struct problem *problem)
{
    struct team team = {.cache = cache, .kernel = kernel};
    for (size_t thread = 0; thread < THREADS; thread++) {
        team.streams[thread] = new_stream();
        for (size_t i = 0; i < LAUNCHES_PER_THREAD; i++) {
            team.attempts[thread][i] = another_attempt(problem);
        }
    }
    run_on_threads(THREADS, look_up_load_and_launch, &team);
    for (size_t thread = 0; thread < THREADS; thread++) {
        assert_cuda(cudaStreamSynchronize(team.streams[thread]));
        for (size_t i = 0; i < LAUNCHES_PER_THREAD; i++) {
            assert_solved(team.attempts[thread][i]);
        }
    }
}

/* Code is loaded once per process, so the threads go first and race to do it. */
static const struct method methods[] = {
    {"from 8 threads", from_threads},
    {"on the default stream", on_default_stream},
    {"on its own stream", on_own_stream},
    {"by dispatch", by_dispatch},
    {"in a graph", in_graph},
};

struct combination {
    struct workload *workload;
    const struct method *method;
    bool is_imported;
};

static void gives_the_reference_result(void **state)
{
    require_gpu();
    const struct combination *combination = *state;
    struct workload *workload = combination->workload;
    if (!workload->problem) {
        workload->problem = workload->m ? gemm_problem(workload->m) : three_stages_problem();
    }
    tc_cache *cache = combination->is_imported
                          ? open_imported(workload->kernel, workload->refinement)
                          : open_tilelang_cache();
    combination->method->run(cache, workload->kernel, another_attempt(workload->problem));
    tc_close_cache(cache);
}

static struct CMUnitTest test_of(struct workload *workload, const struct method *method,
                                 bool is_imported)
{
    struct combination *combination = scratch_memory(sizeof *combination);
    *combination = (struct combination){workload, method, is_imported};
    const char *size = workload->m ? format(" at m = %d", (int)workload->m) : "";
    const char *origin = is_imported ? "imported" : "in place";
    return (struct CMUnitTest){
        .name = format("%s%s, %s, %s", workload->kernel, size, origin, method->name),
        .test_func = gives_the_reference_result,
        .initial_state = combination,
    };
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(workloads) * COUNT_OF(methods) * 2];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        for (size_t j = 0; j < COUNT_OF(methods); j++) {
            tests[count++] = test_of(&workloads[i], &methods[j], false);
            tests[count++] = test_of(&workloads[i], &methods[j], true);
        }
    }
    return run_on_each_backend(tests, COUNT_OF(tests));
}
