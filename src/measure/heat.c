#include "heat.h"

#include "../cli/memory.h"

static void announce(const struct heat *heat, size_t contestant)
{
    heat->board->running = contestant;
    heat->board->steps++;
}

static tc_status find_entry(const struct heat *heat, size_t index, const tc_entry **entry)
{
    const struct contestant *contestant = &heat->contest->contestants[index];
    const struct plan *plan = &heat->problem->plan;
    *entry = contestant->entry;
    if (*entry) {
        return TC_OK;
    }
    return tc_lookup(contestant->cache, contestant->name, plan->args, plan->arg_count, entry);
}

static tc_status size_workspace(const struct heat *heat, size_t *most)
{
    const struct plan *plan = &heat->problem->plan;
    *most = 0;
    for (size_t i = 0; i < heat->contest->contestant_count; i++) {
        const tc_entry *entry;
        size_t bytes = 0;
        if (!score_is_in_play(&heat->board->scores[i])) {
            continue;
        }
        tc_status status = find_entry(heat, i, &entry);
        if (status == TC_OK) {
            status = tc_workspace_size(entry, plan->args, plan->arg_count, &bytes);
        }
        if (status != TC_OK && heat->contest->contestants[i].part == PART_REFERENCE) {
            return fail_within(TC_ERROR_ARGUMENT, "the reference cannot take this shape");
        }
        if (status != TC_OK) {
            score_set(&heat->board->scores[i], VERDICT_UNFIT,
                      contestant_error(&heat->contest->contestants[i]));
        }
        *most = bytes > *most ? bytes : *most;
    }
    return TC_OK;
}

tc_status heat_set_up(const struct contest *contest, struct venue *venue, struct board *board,
                      struct heat *heat)
{
    *heat = (struct heat){
        .contest = contest,
        .venue = venue,
        .board = board,
        .problem = &contest->problems[board->problem],
        .kernels = allocate(contest->contestant_count, sizeof(tc_kernel *)),
    };
    struct plan *plan = &heat->problem->plan;
    plan->args[plan->arg_count - 1] = tc_arg_workspace(NULL, SIZE_MAX);
    size_t workspace;
    tc_status status = size_workspace(heat, &workspace);
    if (status != TC_OK) {
        return status;
    }
    return rig_set_up(&venue->processor, heat->problem, workspace, (uint64_t)contest->method.seed,
                      &heat->rig);
}

static tc_status launch(const struct heat *heat, size_t index)
{
    const struct contestant *contestant = &heat->contest->contestants[index];
    const struct plan *plan = heat->rig.plan;
    if (contestant->part == PART_DISPATCH) {
        return tc_dispatch(contestant->cache, contestant->name, plan->args, plan->arg_count, NULL);
    }
    return tc_launch(heat->kernels[index], plan->args, plan->arg_count, NULL);
}

/* A kernel that reports failure may have faulted too, so every failure ends the worker. */
static tc_status blame(const struct heat *heat, size_t index, tc_status status)
{
    if (status == TC_OK) {
        return TC_OK;
    }
    score_set(&heat->board->scores[index], VERDICT_FAILED,
              contestant_error(&heat->contest->contestants[index]));
    return TC_ERROR_KERNEL;
}

tc_status heat_load(const struct heat *heat, size_t index)
{
    const tc_entry *entry;
    announce(heat, index);
    tc_status status = find_entry(heat, index, &entry);
    if (status == TC_OK) {
        status = tc_load(entry, heat->venue->processor.device.device_id, &heat->kernels[index]);
    }
    /* These would befall every candidate, and are no reason to reject one for good. */
    bool is_ours = status == TC_ERROR_UNTRUSTED || status == TC_ERROR_NO_MEMORY ||
                   status == TC_ERROR_IO || status == TC_ERROR_CORRUPT;
    return is_ours ? status : blame(heat, index, status);
}

tc_status heat_run(const struct heat *heat, size_t index)
{
    announce(heat, NOBODY);
    tc_status status = rig_reset(&heat->rig, RESET_EVERYTHING);
    if (status == TC_OK) {
        status = heat_load(heat, index);
    }
    if (status == TC_OK) {
        status = blame(heat, index, launch(heat, index));
    }
    if (status == TC_OK) {
        status = blame(heat, index, processor_wait(&heat->venue->processor));
    }
    if (status == TC_OK) {
        announce(heat, NOBODY);
    }
    return status;
}

tc_status heat_time(size_t index, void *context, double *nanoseconds)
{
    const struct heat *heat = context;
    struct stopwatch *stopwatch = &heat->venue->stopwatch;
    announce(heat, index);
    tc_status status = rig_reset(&heat->rig, RESET_RESULTS);
    if (status == TC_OK) {
        status = stopwatch_prepare(stopwatch);
    }
    if (status == TC_OK && heat->contest->method.keeps_l2_warm && stopwatch->processor->gpu) {
        status = launch(heat, index);
        status = status == TC_OK ? rig_reset(&heat->rig, RESET_RESULTS) : status;
    }
    if (status == TC_OK) {
        status = stopwatch_start(stopwatch);
    }
    if (status == TC_OK) {
        status = launch(heat, index);
    }
    if (status == TC_OK) {
        status = stopwatch_stop(stopwatch, nanoseconds);
    }
    return blame(heat, index, status);
}
