/* Host time of a checked tc_launch on a GPU, against the bare call() or the driver's launch. */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include <tilecache/operator.h>

#include "bench/support/increment.h"
#include "bench/support/samples.h"
#include "gpu/support/gpu.h"
#include "gpu/support/kit.h"
#include "gpu/support/problem.h"

/* A batch is far shorter than the driver's queue, so that no launch waits for the GPU. */
enum { LAUNCHES_PER_BATCH = 32, WARM_UP_ROUNDS = 30, ROUNDS = 200 };

/*
 * The bare launch runs twice, and how far apart its two medians are shows the noise. GUARDED first
 * asks the driver the two things that any launcher must, to keep to the right device.
 */
enum contender {
    BARE,
    BARE_AGAIN,
    GUARDED,
    CHECKED,
    CHECKED_ANEW,
    DISPATCHED,
    NEW_SHAPE,
    OPERATOR,
    CONTENDERS
};

/* Far more than the library remembers tapes or tensor maps for. */
enum { ADDRESSES = 8192, ADDRESS_STEP = 128, LARGEST_OUTPUT = 2 << 20 };

union call {
    void *address;
    int (*increment)(void *, void *, cudaStream_t);
    int (*gemm)(void *, void *, void *, cudaStream_t);
    int (*three_stages)(void *, void *, void *, void *, void *, float, void *, void *, void *,
                        void *, void *, void *, void *, void *, cudaStream_t);
    int (*cuCtxGetCurrent)(void **);
    int (*cuStreamGetCtx)(cudaStream_t, void **);
    int (*cuModuleLoad)(void **, const char *);
    int (*cuModuleGetFunction)(void **, void *, const char *);
    int (*cuLaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, cudaStream_t, void **, void **);
};

struct subject {
    const struct problem *problem;
    int (*call_bare)(const struct subject *subject);
    tc_kernel *kernel;
    tc_cache *cache; /* if it is to be called by name too, one that has it for any width */
    union call call;
    void *function; /* for the driver, if it is the floor */
    void *data[MAX_ARGS];
    char *other_outputs; /* where arguments that do not repeat matter, room for those */
    cudaStream_t stream;
};

static union call get_current_context;
static union call get_stream_context;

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

static int call_driver(const struct subject *subject)
{
    void *params[] = {(void *)&subject->data[0], (void *)&subject->data[1]};
    return subject->call.cuLaunchKernel(subject->function, 1, 1, 1, 32, 1, 1, 0, subject->stream,
                                        params, NULL);
}

static int call_guarded(const struct subject *subject)
{
    void *current = NULL;
    void *owner = NULL;
    return get_current_context.cuCtxGetCurrent(&current) ||
           get_stream_context.cuStreamGetCtx(subject->stream, &owner) || owner != current ||
           subject->call_bare(subject);
}

static int call_checked(const struct subject *subject)
{
    const struct problem *problem = subject->problem;
    return (int)tc_launch(subject->kernel, problem->args, problem->nargs, subject->stream);
}

static int call_checked_anew(const struct subject *subject)
{
    static size_t turn;
    tc_arg args[MAX_ARGS];
    size_t last = subject->problem->nargs - 1;
    tc_tensor output = *subject->problem->args[last].value.tensor;
    output.data = subject->other_outputs + turn++ % ADDRESSES * ADDRESS_STEP;
    for (size_t i = 0; i < last; i++) {
        args[i] = subject->problem->args[i];
    }
    args[last] = tc_arg_tensor(&output);
    return (int)tc_launch(subject->kernel, args, last + 1, subject->stream);
}

static int call_dispatched(const struct subject *subject)
{
    return (int)tc_dispatch(subject->cache, "increment", subject->problem->args, 2,
                            subject->stream);
}

/* The kernel touches the same few elements, whatever width the tensors claim. */
static int call_with_new_shape(const struct subject *subject)
{
    static int64_t shape[] = {1, 32};
    shape[1]++;
    tc_tensor x = tc_cuda_tensor(subject->data[0], 0, TC_F32, 2, shape);
    tc_tensor y = tc_cuda_tensor(subject->data[1], 0, TC_F32, 2, shape);
    const tc_arg args[] = {tc_arg_tensor(&x), tc_arg_tensor(&y)};
    return (int)tc_dispatch(subject->cache, "increment", args, 2, subject->stream);
}

static int call_as_operator(const struct subject *subject)
{
    const tc_arg *args = subject->problem->args;
    const tc_entry *entry;
    tc_plan plan;
    return tc_operator_entry(subject->cache, "increment", &entry) ||
           tc_operator_plan(subject->cache, "increment", args, 1, &plan) ||
           tc_operator_run(subject->cache, "increment", args, 1, args[1].value.tensor, 1,
                           tc_arg_workspace(NULL, 0), subject->stream);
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

/* Returns nanoseconds per launch. */
static double time_batch(const struct subject *subject, enum contender contender)
{
    int (*const calls[])(const struct subject *) = {
        subject->call_bare, subject->call_bare, call_guarded,        call_checked,
        call_checked_anew,  call_dispatched,    call_with_new_shape, call_as_operator};
    int (*call)(const struct subject *) = calls[contender];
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

/* A batch is slower after one that has used other memory, so nobody keeps a predecessor. */
static void shuffle(enum contender *order, int count)
{
    for (int last = count - 1; last > 0; last--) {
        long other = lrand48() % (last + 1);
        enum contender swapped = order[other];
        order[other] = order[last];
        order[last] = swapped;
    }
}

static bool takes_part(const struct subject *subject, enum contender contender)
{
    return contender == CHECKED_ANEW ? subject->other_outputs != NULL
                                     : contender <= CHECKED || subject->cache;
}

static void measure(const char *title, const struct subject *subject)
{
    enum contender order[CONTENDERS];
    int count = 0;
    for (enum contender contender = BARE; contender < CONTENDERS; contender++) {
        if (!takes_part(subject, contender)) {
            continue;
        }
        order[count++] = contender;
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            time_batch(subject, contender);
        }
        if (contender != CHECKED_ANEW) {
            poison_outputs(subject->problem);
            time_batch(subject, contender);
            assert_solved(subject->problem);
        }
    }

    double times[CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        shuffle(order, count);
        for (int turn = 0; turn < count; turn++) {
            times[order[turn]][round] = time_batch(subject, order[turn]);
        }
    }
    const char *work = format("Launch: %s", title);
    const char *const labels[] = {subject->function ? "cuLaunchKernel"
                                                    : "TileLang's call(), from C",
                                  "the same again",
                                  "after cuCtxGetCurrent and cuStreamGetCtx",
                                  "tc_launch",
                                  "tc_launch, another output each time",
                                  "tc_dispatch",
                                  "tc_dispatch, a new shape each time",
                                  "the three operator calls"};
    print_method(work, "Host time; a process gives the median of 200 batches of 32, in turns");
    for (enum contender contender = BARE; contender < CONTENDERS; contender++) {
        if (takes_part(subject, contender)) {
            print_sample(work, labels[contender], median_of(times[contender], ROUNDS), "ns");
        }
    }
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

static union call driver_function(const char *name)
{
    union call call = {dlsym(dlopen("libcuda.so.1", RTLD_NOW), name)};
    assert_non_null(call.address);
    return call;
}

static void measure_against_driver(const char *title, struct subject subject, const char *abi)
{
    void *module = NULL;
    union call load = driver_function("cuModuleLoad");
    union call find = driver_function("cuModuleGetFunction");
    assert_int_equal(load.cuModuleLoad(&module, increment_file("cubin").path), 0);
    assert_int_equal(find.cuModuleGetFunction(&subject.function, module, "increment_kernel"), 0);
    subject.call = driver_function("cuLaunchKernel");
    subject.call_bare = call_driver;

    const char *path = scratch_path("cache");
    tc_kernel_file file = increment_file(abi);
    bool takes_any_width = file.launch != NULL;
    if (takes_any_width) {
        file.signature = "X: f32[1, n], out Y: f32[1, n]";
    }
    publish_file(path, "increment", TC_WRITE_NEW, file);
    tc_cache *cache = open_cache(path);
    subject.cache = takes_any_width ? cache : NULL;
    subject.kernel = load_for(cache, "increment", subject.problem);
    measure(title, &subject);
    tc_close_cache(cache);
}

int main(void)
{
    const char *obstacle = gpu_obstacle();
    if (obstacle) {
        print_method("Launch", format("skipped: %s", obstacle));
        return EXIT_SUCCESS;
    }
    assert_cuda(cudaSetDevice(0));
    get_current_context = driver_function("cuCtxGetCurrent");
    get_stream_context = driver_function("cuStreamGetCtx");
    void *other_outputs = NULL;
    assert_cuda(cudaMalloc(&other_outputs, (size_t)ADDRESSES * ADDRESS_STEP + LARGEST_OUTPUT));
    tc_cache *cache = open_tilelang_cache();
    tc_cache *default_backend = open_cache(build_path("newest-tvm_ffi/cache"));

    struct subject subject = prepare(cache, "increment", increment_problem(), call_increment);
    measure_against_driver("a trivial cubin, 2 tensors", subject, "cubin");
    measure("a trivial call(), 2 tensors", &subject);
    subject.other_outputs = other_outputs;
    measure_against_driver("a trivial tvm-ffi kernel, 2 tensors", subject, "tvm-ffi");

    subject = prepare(cache, "gemm", gemm_problem(1024), call_gemm);
    measure("a TMA GEMM's call(), 3 tensors", &subject);
    subject.kernel = load_for(default_backend, "gemm", subject.problem);
    subject.other_outputs = other_outputs;
    measure("that GEMM from the default backend, tvm-ffi", &subject);

    subject = prepare(cache, "three_stages", three_stages_problem(), call_three_stages);
    measure("a call() of 3 kernels, 13 raw pointers and a float", &subject);
    subject = prepare(cache, "three_stages", with_tensors(subject.problem), call_three_stages);
    measure("a call() of 3 kernels, 13 tensors and a float", &subject);

    tc_close_cache(default_backend);
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
