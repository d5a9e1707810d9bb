/* Host time of a checked tc_launch against the bare call() of the same loaded library, on a GPU. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"

/* A batch is far shorter than the driver's queue, so that no launch waits for the GPU. */
enum { LAUNCHES_PER_BATCH = 32, WARM_UP_ROUNDS = 150, ROUNDS = 1500 };

/* The bare call runs twice. How far apart its two medians are shows the noise. */
enum contender { BARE, CHECKED, BARE_AGAIN, CONTENDERS };

union call {
    void *address;
    int (*increment)(void *, void *, cudaStream_t);
    int (*gemm)(void *, void *, void *, cudaStream_t);
    int (*three_stages)(void *, void *, void *, void *, void *, float, void *, void *, void *,
                        void *, void *, void *, void *, void *, cudaStream_t);
};

struct subject {
    const struct problem *problem;
    int (*call_bare)(const struct subject *subject);
    tc_kernel *kernel;
    union call call;
    void *data[MAX_ARGS];
    cudaStream_t stream;
};

static int call_increment(const struct subject *subject)
{
    return subject->call.increment(subject->data[0], subject->data[1], subject->stream);
}

static int call_gemm(const struct subject *subject)
{
    void *const *data = subject->data;
    return subject->call.gemm(data[0], data[1], data[2], subject->stream);
}

static int call_three_stages(const struct subject *subject)
{
    void *const *data = subject->data;
    float scale = (float)subject->problem->args[5].value.real;
    return subject->call.three_stages(data[0], data[1], data[2], data[3], data[4], scale, data[6],
                                      data[7], data[8], data[9], data[10], data[11], data[12],
                                      data[13], subject->stream);
}

static int call_checked(const struct subject *subject)
{
    const struct problem *problem = subject->problem;
    return (int)tc_launch(subject->kernel, problem->args, problem->nargs, subject->stream);
}

/* The library keeps its handles to itself, so ask the loader for the latest one with a call(). */
static void *latest_call(void)
{
    struct link_map *object = NULL;
    assert_int_equal(dlinfo(dlopen(NULL, RTLD_NOW), RTLD_DI_LINKMAP, &object), 0);
    void *latest = NULL;
    for (; object; object = object->l_next) {
        void *handle = dlopen(object->l_name, RTLD_NOW | RTLD_NOLOAD);
        void *call = handle ? dlsym(handle, "call") : NULL;
        latest = call ? call : latest;
    }
    assert_non_null(latest);
    return latest;
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Returns nanoseconds per launch. */
static double time_batch(const struct subject *subject, enum contender contender)
{
    int (*call)(const struct subject *) = contender == CHECKED ? call_checked : subject->call_bare;
    int failures = 0;
    double start = now_ns();
    for (int i = 0; i < LAUNCHES_PER_BATCH; i++) {
        failures += call(subject) != 0;
    }
    double elapsed = now_ns() - start;
    assert_int_equal(failures, 0);
    assert_cuda(cudaStreamSynchronize(subject->stream));
    return elapsed / LAUNCHES_PER_BATCH;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double times[ROUNDS])
{
    qsort(times, ROUNDS, sizeof *times, compare_times);
    return times[ROUNDS / 2];
}

static void measure(const char *title, const struct subject *subject)
{
    for (enum contender contender = BARE; contender < CONTENDERS; contender++) {
        poison_outputs(subject->problem);
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            time_batch(subject, contender);
        }
        assert_solved(subject->problem);
    }

    double times[CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < CONTENDERS; turn++) {
            enum contender contender = (enum contender)((round + turn) % CONTENDERS);
            times[contender][round] = time_batch(subject, contender);
        }
    }
    double bare = median(times[BARE]);
    double checked = median(times[CHECKED]);
    printf("%-40s %9.0f %12.0f %7.3f %10.3f\n", title, bare, checked, checked / bare,
           median(times[BARE_AGAIN]) / bare);
}

static struct subject prepare(tc_cache *cache, const char *name, const struct problem *problem,
                              int (*call_bare)(const struct subject *))
{
    struct subject subject = {.problem = problem, .call_bare = call_bare, .stream = new_stream()};
    subject.kernel = load_for(cache, name, problem);
    subject.call.address = latest_call();
    for (size_t i = 0; i < problem->nargs; i++) {
        subject.data[i] = problem->arrays[i] ? problem->arrays[i]->tensor.data : NULL;
    }
    return subject;
}

static struct problem *with_tensors(const struct problem *problem)
{
    struct problem *described = another_attempt(problem);
    for (size_t i = 0; i < described->nargs; i++) {
        if (described->arrays[i]) {
            described->args[i] = tc_arg_tensor(&described->arrays[i]->tensor);
        }
    }
    return described;
}

static void print_method(void)
{
    struct cudaDeviceProp device;
    int driver = 0;
    assert_cuda(cudaGetDeviceProperties(&device, 0));
    assert_cuda(cudaDriverGetVersion(&driver));
    printf("%s, driver for CUDA %d.%d, %s", device.name, driver / 1000, driver % 1000 / 10,
           shell_output("lscpu | sed -n 's/^Model name: *//p'"));
    printf("Host time per launch on a non-default stream: the median of %d batches of %d.\n"
           "The contenders take turns, and the stream is drained, untimed, after each batch.\n\n",
           ROUNDS, LAUNCHES_PER_BATCH);
    printf("%-40s %9s %12s %7s %10s\n", "", "call() ns", "tc_launch ns", "ratio", "call/call");
}

int main(void)
{
    const char *obstacle = gpu_obstacle();
    if (obstacle) {
        printf("skipped: %s\n", obstacle);
        return EXIT_SUCCESS;
    }
    /* Outside a test, cmocka explains a failed assertion only when told to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_cuda(cudaSetDevice(0));
    print_method();
    tc_cache *cache = open_tilelang_cache();

    struct subject subject = prepare(cache, "increment", increment_problem(), call_increment);
    measure("trivial kernel, 2 tensors", &subject);

    subject = prepare(cache, "gemm", gemm_problem(1024), call_gemm);
    measure("TMA GEMM, 3 tensors", &subject);

    subject = prepare(cache, "three_stages", three_stages_problem(), call_three_stages);
    measure("3 kernels, 13 raw pointers and a float", &subject);

    subject = prepare(cache, "three_stages", with_tensors(subject.problem), call_three_stages);
    measure("3 kernels, 13 tensors and a float", &subject);

    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
