#include "lib/harness/steps.h"

#include <stdio.h>
#include <string.h>

#include "lib/harness/harness.h"

enum { LINE_SIZE = 200, MAX_LAUNCHES = 2 * MAX_STEPS, DIRT = 0xff };

/* All that kernels could tell of their launches. */
struct trace {
    char lines[MAX_LAUNCHES][LINE_SIZE];
    bool starts_early[MAX_LAUNCHES];
    size_t count;
};

struct arguments {
    tc_tensor x;
    tc_tensor y;
    tc_arg args[3];
};

static _Alignas(256) char buffers[BUFFER_COUNT + 1][BUFFER_LENGTH * sizeof(float)];

/* It must not allocate, since it is called where allocations are made to fail. */
static void keep_message(tc_log_level level, const char *message, void *context)
{
    (void)level;
    static char kept[ERROR_TEXT_SIZE];
    struct steps *steps = context;
    snprintf(kept, sizeof kept, "%s", message);
    steps->log = kept;
}

struct steps *open_steps(void)
{
    struct steps *steps = scratch_memory(sizeof *steps);
    tc_options options = TC_OPTIONS_INIT;
    options.log = keep_message;
    options.log_context = steps;
    steps->objects_before = fake_live_objects();
    assert_ok(tc_open_cache(steps_cache(), &options, &steps->cache));
    assert_ok(tc_new_sequence(steps->cache, &steps->sequence));
    return steps;
}

void close_steps(struct steps *steps)
{
    tc_close_cache(steps->cache);
    tc_free_sequence(steps->sequence);
    assert_int_equal(fake_live_objects(), steps->objects_before);
    assert_int_equal(fake_context_depth(), 0);
}

static void spell_out(const struct step *step, struct arguments *call)
{
    call->x = tc_cuda_tensor(buffers[step->buffer + 1], 0, TC_F32, 1, &step->n);
    if (step->device.device_type != 0) {
        call->x.device = step->device;
    }
    call->y = call->x;
    call->y.data = buffers[step->buffer];
    call->args[0] = tc_arg_tensor(&call->x);
    call->args[1] = tc_arg_tensor(&call->y);
    call->args[2] = tc_arg_int(step->a);
}

tc_status try_set(struct steps *steps, size_t index, struct step step)
{
    struct arguments call;
    spell_out(&step, &call);
    tc_status status = tc_sequence_set(steps->sequence, index, step.name, call.args, 3);
    if (status == TC_OK) {
        assert_true(index < MAX_STEPS);
        steps->items[index] = step;
        steps->length += index == steps->length;
    }
    return status;
}

void set(struct steps *steps, size_t index, struct step step)
{
    assert_ok(try_set(steps, index, step));
}

void truncate_steps(struct steps *steps, size_t length)
{
    assert_ok(tc_sequence_truncate(steps->sequence, length));
    steps->length = length;
}

static size_t count_zeros(void)
{
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        for (size_t j = 0; j < sizeof buffers[i]; j++) {
            count += buffers[i][j] == 0;
        }
    }
    return count;
}

static void add_to_trace(const struct fake_launch *launch, void *context)
{
    struct trace *trace = context;
    void *const *params = launch->params;
    const char *y = *(char **)params[1];
    assert_true(trace->count < MAX_LAUNCHES);
    snprintf(trace->lines[trace->count], LINE_SIZE,
             "%s<<<%u, %u, %u>>>(%p, %p, %d, %d) cluster %u cooperative %d context %p, "
             "%zu zeros, y[0] %d",
             launch->name, launch->grid[0], launch->block[0], launch->shared_bytes,
             *(void **)params[0], (const void *)y, *(int *)params[2], *(int *)params[3],
             launch->cluster[0], launch->is_cooperative, (void *)launch->context, count_zeros(),
             y[0]);
    trace->starts_early[trace->count++] = launch->is_programmatic;
    memset(buffers, DIRT, sizeof buffers);
}

static tc_status trace_run(struct steps *steps, tc_status (*run)(struct steps *),
                           struct trace *trace)
{
    trace->count = 0;
    memset(buffers, DIRT, sizeof buffers);
    fake_watch_launches(add_to_trace, trace);
    tc_status status = run(steps);
    fake_watch_launches(NULL, NULL);
    return status;
}

static tc_status dispatch_steps(struct steps *steps)
{
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < steps->length; i++) {
        struct arguments call;
        spell_out(&steps->items[i], &call);
        status = tc_dispatch(steps->cache, steps->items[i].name, call.args, 3, NULL);
    }
    return status;
}

tc_status try_like_dispatch(struct steps *steps, tc_status (*run)(struct steps *))
{
    static struct trace actual;
    static struct trace expected;
    tc_status status = trace_run(steps, run, &actual);
    if (status != TC_OK) {
        assert_int_equal(actual.count + count_zeros(), 0);
        return status;
    }
    assert_ok(trace_run(steps, dispatch_steps, &expected));
    assert_int_equal(actual.count, expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        assert_string_equal(actual.lines[i], expected.lines[i]);
        assert_true(expected.starts_early[i] || !actual.starts_early[i]);
    }
    return TC_OK;
}

tc_status launch_steps(struct steps *steps)
{
    return tc_sequence_launch(steps->sequence, NULL);
}

static struct cost cost_since(struct cost start)
{
    long patches =
        fake_calls("cuGraphExecKernelNodeSetParams") + fake_calls("cuGraphExecMemsetNodeSetParams");
    return (struct cost){
        .builds = fake_calls("cuGraphInstantiateWithFlags") - start.builds,
        .captures = fake_calls("cuStreamBeginCapture") - start.captures,
        .patches = patches - start.patches,
        .updates = fake_calls("cuGraphExecUpdate") - start.updates,
    };
}

struct cost replay(struct steps *steps)
{
    struct cost start = cost_since((struct cost){0});
    steps->log = "";
    assert_ok(try_like_dispatch(steps, launch_steps));
    struct cost cost = cost_since(start);
    assert_int_equal(strstr(steps->log, "building a graph") != NULL, cost.builds);
    return cost;
}
