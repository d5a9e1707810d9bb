/*
 * Times a program with early starts against the same without, for the benchmarks in test/export.
 *
 *     replay_time CACHE NAME PLAIN_NAME INPUT...
 *
 * An input is FILE:DTYPE:SIZE:SIZE..., where the file holds its bytes. Each time is from the call
 * until the GPU is done. Every way must first give the same bits.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tilecache/operator.h>
#include <tilecache/sequence.h>

#include "bench/support/samples.h"
#include "device/capture.h"
#include "device/device.h"
#include "support/test.h"

enum { MAX_TENSORS = 128, WARM_UP_ROUNDS = 50, ROUNDS = 501 };

enum way {
    PLAIN_GRAPH,
    EARLY_GRAPH,
    SEQUENCE,
    NOT_SET_AGAIN,
    PLAIN_LAUNCHES,
    EARLY_LAUNCHES,
    WAYS
};

static const char *const labels[WAYS] = {"plain_graph_us",    "early_graph_us",
                                         "sequence_us",       "not_set_again_us",
                                         "plain_launches_us", "early_launches_us"};

struct bench {
    tc_cache *cache;
    const char *name;
    const char *plain_name;
    int64_t shapes[MAX_TENSORS][TC_MAX_RANK];
    tc_tensor tensors[MAX_TENSORS];
    tc_arg args[MAX_TENSORS + 1];
    size_t input_count;
    size_t count;
    tc_plan plan;
    tc_stream stream;
    tc_sequence *sequence;
    cu_executable graphs[SEQUENCE];
};

static void *allocate(size_t size)
{
    cu_address address;
    assert_int_equal(driver.cuMemAlloc(&address, size + 1), DRIVER_SUCCESS);
    return (void *)(uintptr_t)address;
}

static void add_tensor(struct bench *bench, tc_tensor tensor)
{
    assert_true(bench->count < MAX_TENSORS);
    bench->tensors[bench->count] = tensor;
    bench->args[bench->count] = tc_arg_tensor(&bench->tensors[bench->count]);
    bench->count++;
}

static void add_input(struct bench *bench, char *text)
{
    size_t size;
    const char *bytes = read_file(strsep(&text, ":"), &size);
    tc_tensor tensor = tc_cuda_tensor(allocate(size), 0, TC_U8, 0, bench->shapes[bench->count]);
    assert_int_equal(driver.cuMemcpyHtoD((cu_address)tensor.data, bytes, size), DRIVER_SUCCESS);
    assert_ok(tc_dtype_from_name(strsep(&text, ":"), &tensor.dtype));
    while (text && tensor.ndim < TC_MAX_RANK) {
        bench->shapes[bench->count][tensor.ndim++] = strtoll(strsep(&text, ":"), NULL, 10);
    }
    add_tensor(bench, tensor);
}

static void add_outputs(struct bench *bench)
{
    tc_plan *plan = &bench->plan;
    bench->input_count = bench->count;
    assert_ok(tc_operator_plan(bench->cache, bench->name, bench->args, bench->count, plan));
    for (const tc_shape *shape = plan->outputs; shape < plan->outputs + plan->noutputs; shape++) {
        add_tensor(bench, tc_cuda_tensor(allocate(shape->bytes), 0, shape->dtype, shape->ndim,
                                         shape->shape));
    }
    bench->args[bench->count++] =
        tc_arg_workspace(allocate(plan->workspace_size), plan->workspace_size);
}

static void dispatch(const struct bench *bench, const char *name)
{
    assert_ok(tc_dispatch(bench->cache, name, bench->args, bench->count, bench->stream));
}

static cu_executable fixed_graph(const struct bench *bench, const char *name)
{
    struct capture capture;
    cu_executable executable;
    assert_ok(capture_begin(bench->stream, &capture));
    dispatch(bench, name);
    assert_ok(capture_end(&capture));
    assert_int_equal(driver.cuGraphInstantiateWithFlags(&executable, capture.graph, 0), 0);
    capture_free(&capture);
    return executable;
}

static double time_once(const struct bench *bench, enum way way)
{
    double start = now_ns();
    if (way < SEQUENCE) {
        assert_int_equal(driver.cuGraphLaunch(bench->graphs[way], bench->stream), DRIVER_SUCCESS);
    } else if (way == SEQUENCE) {
        assert_ok(tc_sequence_set(bench->sequence, 0, bench->name, bench->args, bench->count));
        assert_ok(tc_sequence_launch(bench->sequence, bench->stream));
    } else if (way == NOT_SET_AGAIN) {
        assert_ok(tc_sequence_launch(bench->sequence, bench->stream));
    } else {
        dispatch(bench, way == PLAIN_LAUNCHES ? bench->plain_name : bench->name);
    }
    assert_int_equal(driver.cuStreamSynchronize(bench->stream), DRIVER_SUCCESS);
    return (now_ns() - start) / 1e3;
}

static void assert_all_agree(const struct bench *bench, size_t output)
{
    size_t size = bench->plan.outputs[output].bytes;
    cu_address address = (cu_address)bench->tensors[bench->input_count + output].data;
    char *results[WAYS];
    for (enum way way = 0; way < WAYS; way++) {
        results[way] = scratch_memory(size);
        assert_int_equal(driver.cuMemsetD8Async(address, (uint8_t)way, size, bench->stream), 0);
        time_once(bench, way);
        assert_int_equal(driver.cuMemcpyDtoH(results[way], address, size), DRIVER_SUCCESS);
        assert_true(memcmp(results[way], results[0], size) == 0);
    }
}

int main(int argc, char **argv)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_true(argc > 4);
    static struct bench bench;
    const struct device *device;
    bool switched;
    assert_ok(device_open(0, &device));
    assert_ok(device_enter(device, &switched));
    assert_ok(stream_create(&bench.stream));
    bench.cache = open_cache(argv[1]);
    bench.name = argv[2];
    bench.plain_name = argv[3];
    for (int i = 4; i < argc; i++) {
        add_input(&bench, argv[i]);
    }
    add_outputs(&bench);
    assert_ok(tc_new_sequence(bench.cache, &bench.sequence));
    bench.graphs[PLAIN_GRAPH] = fixed_graph(&bench, bench.plain_name);
    bench.graphs[EARLY_GRAPH] = fixed_graph(&bench, bench.name);
    for (size_t i = 0; i < bench.plan.noutputs; i++) {
        assert_all_agree(&bench, i);
    }

    /* Each is timed on its second turn in a row, so that none gains from what ran before it. */
    static double times[WAYS][ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        for (enum way way = 0; way < WAYS; way++) {
            time_once(&bench, way);
            times[way][round < 0 ? 0 : round] = time_once(&bench, way);
        }
    }
    for (enum way way = 0; way < WAYS; way++) {
        printf("%s %.2f\n", labels[way], median_of(times[way], ROUNDS));
    }
    return EXIT_SUCCESS;
}
