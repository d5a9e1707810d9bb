/* Time until 100 small kernels are done: one by one, as a sequence, and as a bare CUDA graph. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tilecache/sequence.h>

#include "gpu/support/array.h"
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"

enum { STEPS = 100, WIDTH = 32, WARM_UP_ROUNDS = 50, ROUNDS = 501 };

/* Step i adds one to buffer i, giving buffer i + 1. Going over to another chain changes them all.
 */
struct chain {
    struct array *buffers[STEPS + 1];
    tc_arg args[STEPS][3];
    cudaGraph_t graph;
    cudaGraphNode_t nodes[STEPS];
    CUDA_KERNEL_NODE_PARAMS params[STEPS];
};

struct subject {
    tc_cache *cache;
    tc_kernel *kernel;
    size_t nargs;
    cudaStream_t stream;
    struct chain chains[2];
    tc_sequence *unchanged;
    tc_sequence *one_changed;
    tc_sequence *changed;
    cudaGraphExec_t bare;
    cudaGraphExec_t patched;
    cudaGraphExec_t updated;
};

/* The runtime's own versions take only the kernels that it launched itself. */
static CUresult (*get_params)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS *);
static CUresult (*set_params)(CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *);

static void launch_one_by_one(const struct subject *subject, const struct chain *chain)
{
    for (size_t i = 0; i < STEPS; i++) {
        assert_ok(tc_launch(subject->kernel, chain->args[i], subject->nargs, subject->stream));
    }
}

static void set_steps(tc_sequence *sequence, const struct subject *subject,
                      const struct chain *chain)
{
    for (size_t i = 0; i < STEPS; i++) {
        assert_ok(tc_sequence_set(sequence, i, "step", chain->args[i], subject->nargs));
    }
}

static void launch_unchanged(const struct subject *subject, const struct chain *chain)
{
    (void)chain;
    assert_ok(tc_sequence_launch(subject->unchanged, subject->stream));
}

static void launch_one_changed(const struct subject *subject, const struct chain *chain)
{
    enum { MIDDLE = STEPS / 2 };
    tc_sequence *sequence = subject->one_changed;
    assert_ok(tc_sequence_set(sequence, MIDDLE, "step", chain->args[MIDDLE], subject->nargs));
    assert_ok(tc_sequence_launch(sequence, subject->stream));
}

static void launch_changed(const struct subject *subject, const struct chain *chain)
{
    set_steps(subject->changed, subject, chain);
    assert_ok(tc_sequence_launch(subject->changed, subject->stream));
}

static void launch_bare(const struct subject *subject, const struct chain *chain)
{
    (void)chain;
    assert_cuda(cudaGraphLaunch(subject->bare, subject->stream));
}

static void launch_patched(const struct subject *subject, const struct chain *chain)
{
    for (size_t i = 0; i < STEPS; i++) {
        CUgraphNode node = subject->chains[0].nodes[i];
        assert_int_equal(set_params(subject->patched, node, &chain->params[i]), CUDA_SUCCESS);
    }
    assert_cuda(cudaGraphLaunch(subject->patched, subject->stream));
}

static cudaGraph_t capture_chain(const struct subject *subject, const struct chain *chain)
{
    cudaGraph_t graph = NULL;
    begin_capture(subject->stream);
    launch_one_by_one(subject, chain);
    assert_cuda(cudaStreamEndCapture(subject->stream, &graph));
    return graph;
}

static void launch_captured_again(const struct subject *subject, const struct chain *chain)
{
    cudaGraph_t graph = capture_chain(subject, chain);
    cudaGraphExecUpdateResultInfo outcome;
    assert_cuda(cudaGraphExecUpdate(subject->updated, graph, &outcome));
    assert_cuda(cudaGraphLaunch(subject->updated, subject->stream));
    assert_cuda(cudaGraphDestroy(graph));
}

/* The first is what the others are compared with. */
static const struct contender {
    const char *title;
    void (*launch)(const struct subject *subject, const struct chain *chain);
} contenders[] = {
    {"tc_launch, one by one", launch_one_by_one},
    {"sequence, unchanged", launch_unchanged},
    {"  floor: cudaGraphLaunch", launch_bare},
    {"sequence, one step changed", launch_one_changed},
    {"sequence, every step changed", launch_changed},
    {"  floor: ready-made patches", launch_patched},
    {"  capture and cudaGraphExecUpdate", launch_captured_again},
};
enum { CONTENDERS = COUNT_OF(contenders) };

static void make_chain(const struct subject *subject, struct chain *chain, int ndim)
{
    struct array **buffers = chain->buffers;
    buffers[0] = ndim == 1 ? random_vector(TC_F32, WIDTH) : random_matrix(TC_F32, 1, WIDTH);
    for (size_t i = 0; i < STEPS; i++) {
        buffers[i + 1] = another_output(buffers[0]);
        chain->args[i][0] = tc_arg_tensor(&buffers[i]->tensor);
        chain->args[i][1] = tc_arg_tensor(&buffers[i + 1]->tensor);
        chain->args[i][2] = tc_arg_float(1);
    }
    buffers[STEPS]->values = scratch_memory(WIDTH * sizeof(float));
    for (size_t i = 0; i < WIDTH; i++) {
        buffers[STEPS]->values[i] = buffers[0]->values[i] + STEPS;
    }

    size_t count = STEPS;
    chain->graph = capture_chain(subject, chain);
    assert_cuda(cudaGraphGetNodes(chain->graph, chain->nodes, &count));
    for (size_t i = 0; i < STEPS; i++) {
        assert_int_equal(get_params(chain->nodes[i], &chain->params[i]), CUDA_SUCCESS);
    }
}

/* The cache holds one kernel, called "step". */
static const struct subject *prepare(const char *path, size_t nargs)
{
    struct subject *subject = scratch_memory(sizeof *subject);
    subject->cache = open_cache(path);
    subject->nargs = nargs;
    subject->stream = new_stream();
    const tc_entry *entry = only_entry(subject->cache, "step");
    assert_ok(tc_load(entry, 0, &subject->kernel));
    for (size_t i = 0; i < COUNT_OF(subject->chains); i++) {
        make_chain(subject, &subject->chains[i], tc_entry_param(entry, 0)->ndim);
    }
    assert_ok(tc_new_sequence(subject->cache, &subject->unchanged));
    assert_ok(tc_new_sequence(subject->cache, &subject->changed));
    assert_ok(tc_new_sequence(subject->cache, &subject->one_changed));
    set_steps(subject->one_changed, subject, &subject->chains[0]);
    set_steps(subject->unchanged, subject, &subject->chains[0]);
    assert_cuda(cudaGraphInstantiate(&subject->bare, subject->chains[0].graph, 0));
    assert_cuda(cudaGraphInstantiate(&subject->patched, subject->chains[0].graph, 0));
    assert_cuda(cudaGraphInstantiate(&subject->updated, subject->chains[0].graph, 0));
    return subject;
}

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double time_turn(const struct subject *subject, size_t contender, size_t round)
{
    double start = now_us();
    contenders[contender].launch(subject, &subject->chains[round % 2]);
    assert_cuda(cudaStreamSynchronize(subject->stream));
    return now_us() - start;
}

/* Ends on the first chain, which the contenders that never change also run. */
static void warm_up_and_check(const struct subject *subject, size_t contender)
{
    struct array *const *buffers = subject->chains[0].buffers;
    for (size_t round = 0; round < WARM_UP_ROUNDS; round++) {
        time_turn(subject, contender, round);
    }
    for (size_t i = 1; i <= STEPS; i++) {
        poison(buffers[i]);
    }
    time_turn(subject, contender, 0);
    assert_holds_values(buffers[STEPS]);
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(const char *title, const struct subject *subject)
{
    static double times[CONTENDERS][ROUNDS];
    for (size_t contender = 0; contender < CONTENDERS; contender++) {
        warm_up_and_check(subject, contender);
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t turn = 0; turn < CONTENDERS; turn++) {
            size_t contender = (round + turn) % CONTENDERS;
            times[contender][round] = time_turn(subject, contender, round + 1);
        }
    }
    printf("\n%-40s %8s %8s\n", title, "us", "speed-up");
    for (size_t contender = 0; contender < CONTENDERS; contender++) {
        qsort(times[contender], ROUNDS, sizeof(double), compare_times);
        double median = times[contender][ROUNDS / 2];
        printf("%-40s %8.1f %8.2f\n", contenders[contender].title, median,
               times[0][ROUNDS / 2] / median);
    }
    tc_free_sequence(subject->unchanged);
    tc_free_sequence(subject->one_changed);
    tc_free_sequence(subject->changed);
    tc_close_cache(subject->cache);
}

static void measure_tilelang(const char *title, const char *backend)
{
    const char *path = scratch_path("cache");
    tc_cache *source = open_cache(build_path(format("newest-%s/cache", backend)));
    publish_entry(path, "step", TC_WRITE_NEW, only_entry(source, "increment"), NULL);
    tc_close_cache(source);
    measure(title, prepare(path, 2));
}

int main(void)
{
    const char *obstacle = gpu_obstacle();
    if (obstacle) {
        return skip_program(obstacle);
    }
    /* Outside a test, cmocka explains a failed assertion only when told to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_cuda(cudaSetDevice(0));
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    *(void **)&get_params = dlsym(driver, "cuGraphKernelNodeGetParams_v2");
    *(void **)&set_params = dlsym(driver, "cuGraphExecKernelNodeSetParams_v2");
    printf("%d small kernels, each reading the last one's output, from the first call until the\n"
           "stream is drained: the median of %d rounds, in which the contenders take turns.\n",
           STEPS, ROUNDS);

    const char *path = scratch_path("cache");
    publish_adder(path, "step", "add", "");
    measure("cubin", prepare(path, 3));
    measure_tilelang("tvm-ffi", "tvm_ffi");
    measure_tilelang("init/call", "cython");
    return EXIT_SUCCESS;
}
