#include "shape_run.h"

#include "../cli/memory.h"

static void announce(const struct shape_run *run, size_t timed)
{
    run->progress->running = timed;
    run->progress->steps++;
}

static tc_status find_entry(const struct shape_run *run, size_t index, const tc_entry **entry)
{
    const struct timed_kernel *timed = &run->benchmark->timed_kernels[index];
    const struct plan *plan = &run->problem->plan;
    *entry = timed->entry;
    if (*entry) {
        return TC_OK;
    }
    return tc_lookup(timed->cache, timed->name, plan->args, plan->arg_count, entry);
}

static tc_status size_workspace(const struct shape_run *run, size_t *most)
{
    const struct plan *plan = &run->problem->plan;
    *most = 0;
    for (size_t i = 0; i < run->benchmark->timed_kernel_count; i++) {
        const tc_entry *entry;
        size_t bytes = 0;
        if (!score_is_in_play(&run->progress->scores[i])) {
            continue;
        }
        tc_status status = find_entry(run, i, &entry);
        if (status == TC_OK) {
            status = tc_workspace_size(entry, plan->args, plan->arg_count, &bytes);
        }
        if (status != TC_OK && run->benchmark->timed_kernels[i].role == ROLE_REFERENCE) {
            return fail_within(TC_ERROR_ARGUMENT, "the reference cannot take this shape");
        }
        if (status != TC_OK) {
            score_set(&run->progress->scores[i], OUTCOME_UNFIT,
                      timed_kernel_error(&run->benchmark->timed_kernels[i]));
        }
        *most = bytes > *most ? bytes : *most;
    }
    return TC_OK;
}

tc_status shape_run_set_up(const struct benchmark *benchmark, struct worker_state *worker_state,
                           struct shared_progress *progress, struct shape_run *run)
{
    *run = (struct shape_run){
        .benchmark = benchmark,
        .worker_state = worker_state,
        .progress = progress,
        .problem = &benchmark->problems[progress->problem],
        .kernels = allocate(benchmark->timed_kernel_count, sizeof(tc_kernel *)),
    };
    struct plan *plan = &run->problem->plan;
    plan->args[plan->arg_count - 1] = tc_arg_workspace(NULL, SIZE_MAX);
    size_t workspace;
    TRY(size_workspace(run, &workspace));
    return test_buffers_set_up(&worker_state->processor, run->problem, workspace,
                               (uint64_t)benchmark->method.seed, &run->buffers);
}

static tc_status launch(const struct shape_run *run, size_t index)
{
    const struct timed_kernel *timed = &run->benchmark->timed_kernels[index];
    const struct plan *plan = run->buffers.plan;
    if (timed->role == ROLE_DISPATCH) {
        return tc_dispatch(timed->cache, timed->name, plan->args, plan->arg_count, NULL);
    }
    return tc_launch(run->kernels[index], plan->args, plan->arg_count, NULL);
}

/* A kernel that reports failure may have faulted too, so every failure ends the worker. */
static tc_status blame(const struct shape_run *run, size_t index, tc_status status)
{
    if (status == TC_OK) {
        return TC_OK;
    }
    score_set(&run->progress->scores[index], OUTCOME_FAILED,
              timed_kernel_error(&run->benchmark->timed_kernels[index]));
    return TC_ERROR_KERNEL;
}

tc_status shape_run_load(const struct shape_run *run, size_t index)
{
    const tc_entry *entry;
    announce(run, index);
    tc_status status = find_entry(run, index, &entry);
    if (status == TC_OK) {
        status =
            tc_load(entry, run->worker_state->processor.device.device_id, &run->kernels[index]);
    }
    /* These would befall every candidate, and are no reason to reject one for good. */
    bool is_ours = status == TC_ERROR_UNTRUSTED || status == TC_ERROR_NO_MEMORY ||
                   status == TC_ERROR_IO || status == TC_ERROR_CORRUPT;
    return is_ours ? status : blame(run, index, status);
}

tc_status shape_run_execute(const struct shape_run *run, size_t index)
{
    announce(run, NO_KERNEL);
    TRY(test_buffers_reset(&run->buffers, RESET_EVERYTHING));
    TRY(shape_run_load(run, index));
    TRY(blame(run, index, launch(run, index)));
    TRY(blame(run, index, processor_wait(&run->worker_state->processor)));
    announce(run, NO_KERNEL);
    return TC_OK;
}

tc_status shape_run_time(size_t index, void *context, double *nanoseconds)
{
    const struct shape_run *run = context;
    struct stopwatch *stopwatch = &run->worker_state->stopwatch;
    announce(run, index);
    tc_status status = test_buffers_reset(&run->buffers, RESET_RESULTS);
    if (status == TC_OK) {
        status = stopwatch_prepare(stopwatch);
    }
    if (status == TC_OK && run->benchmark->method.keeps_l2_warm && stopwatch->processor->gpu) {
        status = launch(run, index);
        status = status == TC_OK ? test_buffers_reset(&run->buffers, RESET_RESULTS) : status;
    }
    if (status == TC_OK) {
        status = stopwatch_start(stopwatch);
    }
    if (status == TC_OK) {
        status = launch(run, index);
    }
    if (status == TC_OK) {
        status = stopwatch_stop(stopwatch, nanoseconds);
    }
    return blame(run, index, status);
}
