/*
 * Times the exported gated delta rule, for test/export/bench.py: export_time CACHE NAME
 *
 * The floor is the driver's own calls for the same launches, with every argument worked out ahead.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/program/program.h"
#include "bench/support/samples.h"
#include "device/capture.h"
#include "kernel/kernel.h"

enum { TENSORS = 7, HEADS = 16, WIDTH = 128, FIRST_LENGTH = 129, MAX_LENGTH = 8192 };
enum { ROUNDS = 201, CALLS = 32, MAX_STEPS = 16, MAX_ARGUMENTS = 32, WORKSPACE_SIZE = 1 << 29 };

struct call {
    int64_t shape[4];
    tc_tensor tensors[TENSORS];
    tc_arg args[TENSORS + 1];
};

struct bare_step {
    cu_function function; /* NULL for a fill */
    struct cu_launch_config config;
    struct cu_launch_attribute early_start;
    int64_t values[MAX_ARGUMENTS];
    void *params[MAX_ARGUMENTS];
    struct gpu_fill fill;
};

struct bare_call {
    const size_t *argument_counts;
    struct bare_step steps[MAX_STEPS];
    size_t count;
};

static const char *name;
static void *memory[TENSORS + 1];
static tc_stream stream;

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "export_time failed: %s\n", tc_last_error());
        exit(EXIT_FAILURE);
    }
}

static void start_gpu(void)
{
    const struct device *device;
    bool switched;
    require(device_open(0, &device) == TC_OK && device_enter(device, &switched) == TC_OK);
    require(stream_create(&stream) == TC_OK);
    for (size_t i = 0; i <= TENSORS; i++) {
        cu_address address;
        size_t size = i == TENSORS ? WORKSPACE_SIZE : (size_t)MAX_LENGTH * HEADS * WIDTH * 2;
        require(driver.cuMemAlloc(&address, size) == DRIVER_SUCCESS);
        require(driver.cuMemsetD8Async(address, 0x3c, size, stream) == DRIVER_SUCCESS);
        memory[i] = (void *)(uintptr_t)address;
    }
    require(driver.cuStreamSynchronize(stream) == DRIVER_SUCCESS);
}

static void describe_call(int64_t length, struct call *call)
{
    static const int64_t state[] = {1, HEADS, WIDTH, WIDTH};
    static const int32_t ranks[TENSORS] = {4, 4, 4, 3, 3, 4, 4};
    *call = (struct call){.shape = {1, length, HEADS, WIDTH}};
    for (size_t i = 0; i < TENSORS; i++) {
        bool is_state = i == TENSORS - 1;
        call->tensors[i] = tc_cuda_tensor(memory[i], 0, is_state || i == 3 ? TC_F32 : TC_BF16,
                                          ranks[i], is_state ? state : call->shape);
        call->args[i] = tc_arg_tensor(&call->tensors[i]);
    }
    call->args[TENSORS] = tc_arg_workspace(memory[TENSORS], WORKSPACE_SIZE);
}

static tc_status note_launch(const struct gpu_launch *launch, void *context)
{
    struct bare_call *bare = context;
    struct bare_step *step = &bare->steps[bare->count];
    *step = (struct bare_step){launch->function, .config.stream = stream};
    step->early_start =
        (struct cu_launch_attribute){.id = DRIVER_LAUNCH_PROGRAMMATIC, .value.words = {1}};
    step->config.attributes = &step->early_start;
    step->config.attribute_count = launch->is_programmatic;
    step->config.shared_bytes = (unsigned)launch->extents[EXTENT_SHARED];
    for (size_t axis = 0; axis < 3; axis++) {
        step->config.grid[axis] = (unsigned)launch->extents[EXTENT_GRID + axis];
        step->config.block[axis] = (unsigned)launch->extents[EXTENT_BLOCK + axis];
    }
    for (size_t i = 0; i < bare->argument_counts[bare->count]; i++) {
        step->params[i] = memcpy(&step->values[i], launch->params[i], sizeof step->values[i]);
    }
    bare->count++;
    return TC_OK;
}

static tc_status note_fill(const struct gpu_fill *fill, void *context)
{
    struct bare_call *bare = context;
    bare->steps[bare->count++] = (struct bare_step){.fill = *fill};
    return TC_OK;
}

static tc_kernel *load_for(tc_cache *cache, const struct call *call)
{
    const tc_entry *entry;
    tc_kernel *kernel;
    require(tc_lookup(cache, name, call->args, TENSORS + 1, &entry) == TC_OK &&
            tc_load(entry, 0, &kernel) == TC_OK);
    return kernel;
}

static void work_out_ahead(const tc_kernel *kernel, const struct call *call, struct bare_call *bare)
{
    static size_t counts[MAX_STEPS];
    const struct launch_description *description =
        &((const struct program *)kernel->state)->description;
    require(description->step_count <= MAX_STEPS);
    for (size_t i = 0; i < description->step_count; i++) {
        counts[i] = description->steps[i].argument_count;
        require(counts[i] <= MAX_ARGUMENTS);
    }
    struct frame frame;
    *bare = (struct bare_call){.argument_counts = counts};
    const struct gpu_queue queue = {stream, note_launch, note_fill, bare};
    require(kernel_check(kernel, call->args, TENSORS + 1, &frame) == TC_OK);
    require(kernel->launch_into(kernel->state, &frame, &queue) == TC_OK);
}

static void launch_bare(struct bare_call *bare)
{
    for (struct bare_step *step = bare->steps; step < bare->steps + bare->count; step++) {
        const struct gpu_fill *fill = &step->fill;
        cu_result result =
            step->function
                ? driver.cuLaunchKernelEx(&step->config, step->function, step->params, NULL)
                : driver.cuMemsetD8Async(fill->address, fill->value, fill->size, stream);
        require(result == DRIVER_SUCCESS);
    }
}

/* With `bare`, times the floor. The queue never fills, so this is the host's time alone. */
static double time_calls(tc_cache *cache, const struct call *calls, struct bare_call *bare)
{
    double start = now_ns();
    for (size_t i = 0; i < CALLS; i++) {
        if (bare) {
            launch_bare(&bare[i]);
        } else {
            require(tc_dispatch(cache, name, calls[i].args, TENSORS + 1, stream) == TC_OK);
        }
    }
    double each = (now_ns() - start) / CALLS;
    require(driver.cuStreamSynchronize(stream) == DRIVER_SUCCESS);
    return each;
}

/* The floor finds its kernels in `other`, so that `cache` sees each length for the first time. */
static void time_new_lengths(tc_cache *cache, tc_cache *other)
{
    static struct call calls[CALLS];
    static struct bare_call bare[CALLS];
    double times[2][ROUNDS];
    double ratios[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < CALLS; i++) {
            describe_call((int64_t)(FIRST_LENGTH + i * ROUNDS + round), &calls[i]);
            work_out_ahead(load_for(other, &calls[i]), &calls[i], &bare[i]);
        }
        /* They take turns at going first. */
        for (size_t turn = round; turn < round + 2; turn++) {
            times[turn % 2][round] = time_calls(cache, calls, turn % 2 == 0 ? bare : NULL);
        }
        ratios[round] = times[1][round] / times[0][round];
    }
    printf("bare_us %.2f\n", median_of(times[0], ROUNDS) / 1e3);
    printf("dispatch_us %.2f\n", median_of(times[1], ROUNDS) / 1e3);
    printf("host_ratio %.3f\n", median_of(ratios, ROUNDS));
}

static void time_until_done(tc_cache *cache, const struct call *call)
{
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        require(tc_dispatch(cache, name, call->args, TENSORS + 1, stream) == TC_OK);
        require(driver.cuStreamSynchronize(stream) == DRIVER_SUCCESS);
        times[round] = now_ns() - start;
    }
    printf("until_done_us %.1f\n", median_of(times, ROUNDS) / 1e3);
}

int main(int argc, char **argv)
{
    require(argc == 3);
    name = argv[2];
    start_gpu();
    struct call call;
    describe_call(128, &call);

    tc_cache *cache;
    tc_cache *other;
    double start = now_ns();
    require(tc_open_cache(argv[1], NULL, &cache) == TC_OK);
    load_for(cache, &call);
    printf("load_ms %.2f\n", (now_ns() - start) / 1e6);

    time_until_done(cache, &call);
    require(tc_open_cache(argv[1], NULL, &other) == TC_OK);
    time_new_lengths(cache, other);
    tc_close_cache(other);
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
