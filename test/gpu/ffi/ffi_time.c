/* The host time of tc_launch on each real export, against calling it directly through tvm-ffi. */
#include <stdio.h>

#include "bench/support/samples.h"
#include "gpu/ffi/export_memory.h"
#include "gpu/support/gpu.h"

/* A batch is too short to fill the driver's queue, so no launch waits for the GPU. */
enum { BATCH = 200, ROUNDS = 101 };

enum way { DIRECT, OURS, WAY_COUNT };

static double time_batch(enum way way, const struct export_call *call, tc_kernel *kernel,
                         cudaStream_t stream)
{
    int failures = 0;
    double start = now_ns();
    for (int i = 0; i < BATCH; i++) {
        failures += way == DIRECT
                        ? call_directly(call) != NULL
                        : tc_launch(kernel, call->args, call->saved->nargs, stream) != TC_OK;
    }
    double time = (now_ns() - start) / BATCH;
    assert_int_equal(failures, 0);
    assert_cuda(cudaStreamSynchronize(stream));
    return time;
}

static void measure(const struct real_export *real, cudaStream_t stream)
{
    struct export_call *call = open_export(real);
    tc_kernel *kernel;
    reset_tensors(call);
    assert_ok(tc_load(call->entry, 0, &kernel));
    load_directly(call, stream);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        reset_tensors(call);
        time_batch(way, call, kernel, stream);
        assert_results_are_right(call);
    }
    double times[WAY_COUNT][ROUNDS];
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < WAY_COUNT; turn++) {
            enum way way = (enum way)((round + turn) % WAY_COUNT);
            times[way][round] = time_batch(way, call, kernel, stream);
        }
        ratios[round] = times[OURS][round] / times[DIRECT][round];
    }
    double direct = median_of(times[DIRECT], ROUNDS);
    double ours = median_of(times[OURS], ROUNDS);
    printf("%-14s %9.0f %12.0f %6.3f\n", real->name, direct, ours, median_of(ratios, ROUNDS));
}

int main(void)
{
    const char *obstacle = gpu_obstacle();
    if (obstacle) {
        return skip_program(obstacle);
    }
    printf("Host time of a launch: the median of %d batches of %d, taken in turns\n", ROUNDS,
           BATCH);
    printf("%-14s %9s %12s %6s\n", "export", "direct ns", "tc_launch ns", "ratio");
    cudaStream_t stream = new_stream();
    for (size_t i = 0; i < EXPORT_COUNT; i++) {
        measure(&exports[i], stream);
    }
    return 0;
}
