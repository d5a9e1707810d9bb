#include "abi/program/memory_steps.h"

#include <string.h>

enum { TO, SOURCE, AMOUNT, FIRST_LOOP };
enum { MAX_LOOPS = 2 * TC_MAX_RANK, MAX_MEMORY_ARGUMENTS = FIRST_LOOP + 3 * MAX_LOOPS };

struct memory_work {
    size_t value_size; /* 0 for a copy */
    size_t loop_size;  /* in arguments */
    size_t count;
    int64_t values[MAX_MEMORY_ARGUMENTS];
};

static bool is_copy(const struct launch_step *step)
{
    return strcmp(step->kernel, "copy") == 0;
}

static size_t loop_size_of(const struct launch_step *step)
{
    return is_copy(step) ? 3 : 2;
}

bool is_memory_step(const struct launch_step *step)
{
    return step->is_call && (is_copy(step) || strcmp(step->kernel, "fill") == 0);
}

static bool has_right_arguments(const struct launch_step *step)
{
    const struct kernel_argument *arguments = step->arguments;
    size_t count = step->argument_count;
    if (count < FIRST_LOOP || (count - FIRST_LOOP) % loop_size_of(step) != 0 ||
        (count - FIRST_LOOP) / loop_size_of(step) > MAX_LOOPS) {
        return false;
    }
    bool is_right = argument_is_address(&arguments[TO]) &&
                    (is_copy(step) ? argument_is_address(&arguments[SOURCE])
                                   : arguments[SOURCE].dtype.bits > 0);
    for (size_t i = AMOUNT; i < count; i++) {
        is_right &= dtype_is_integer(arguments[i].dtype);
    }
    return is_right;
}

tc_status memory_step_check(const struct launch_step *step, bool on_gpu)
{
    if (!has_right_arguments(step)) {
        return fail(TC_ERROR_ARGUMENT,
                    "launch: %s takes %s, and then up to %d loops of %zu integers", step->kernel,
                    is_copy(step) ? "two addresses and a size" : "an address, a value and a count",
                    MAX_LOOPS, loop_size_of(step));
    }
    if (on_gpu && (step->argument_count > FIRST_LOOP || step->arguments[SOURCE].size != 1)) {
        return fail(
            TC_ERROR_ARGUMENT,
            "launch: on a GPU a program can only fill a run of bytes; use a kernel for this %s",
            step->kernel);
    }
    return TC_OK;
}

/* `source` is a copy's address, or a fill's value. */
static void run_on_host(const struct memory_work *work, size_t loop, uint64_t to, uint64_t source)
{
    size_t amount = (size_t)work->values[AMOUNT];
    if (loop < work->count) {
        const int64_t *values = &work->values[loop];
        for (int64_t i = 0; i < values[0]; i++) {
            run_on_host(work, loop + work->loop_size, to, source);
            to += (uint64_t)values[1];
            source += work->value_size == 0 ? (uint64_t)values[2] : 0;
        }
    } else if (work->value_size == 0) {
        memmove((void *)(uintptr_t)to, (const void *)(uintptr_t)source, amount);
    } else if (work->value_size == 1) {
        memset((void *)(uintptr_t)to, (unsigned char)source, amount);
    } else {
        for (size_t i = 0; i < amount; i++) {
            memcpy((char *)(uintptr_t)to + i * work->value_size, &source, work->value_size);
        }
    }
}

tc_status memory_step_run(const struct launch_step *step, const struct frame *frame,
                          const struct gpu_queue *queue, bool *has_written)
{
    struct memory_work work;
    bool copies = argument_is_address(&step->arguments[SOURCE]);
    work.value_size = copies ? 0 : step->arguments[SOURCE].size;
    work.loop_size = copies ? 3 : 2;
    work.count = step->argument_count;
    TRY(step_evaluate(step, frame, work.values));
    if (work.values[AMOUNT] < 0) {
        return fail(TC_ERROR_ARGUMENT, "the size of a %s is negative", step->kernel);
    }
    if (work.values[AMOUNT] == 0) {
        return TC_OK;
    }
    if (queue) {
        const struct gpu_fill fill = {(cu_address)work.values[TO], (size_t)work.values[AMOUNT],
                                      (unsigned char)work.values[SOURCE]};
        TRY(gpu_enqueue_fill(&fill, queue));
    } else {
        run_on_host(&work, FIRST_LOOP, (uint64_t)work.values[TO], (uint64_t)work.values[SOURCE]);
    }
    *has_written = true;
    return TC_OK;
}
