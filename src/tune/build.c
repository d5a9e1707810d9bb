#include "build.h"

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/progress.h"
#include "../process/interrupt.h"
#include "../process/janitor.h"
#include "compile.h"
#include "ingredients.h"
#include "stock.h"

struct pool {
    const struct workshop *workshop;
    struct job *jobs; /* those with no candidate are free */
    struct candidate *const *candidates;
    size_t count;
    size_t taken;
    size_t finished;
    size_t failed;
};

static tc_status fill_blueprint(const struct workshop *workshop, struct job *job)
{
    json_t *values = blueprint_values(job->candidate->config, workshop->target, job->output);
    return blueprint_fill(job->candidate->blueprint, values, &job->filled);
}

static tc_status run_job(const struct workshop *workshop, struct job *job)
{
    /* With $TMPDIR there too, a build that is killed leaves nothing elsewhere. */
    const char *const environment[] = {
        format("TILELANG_CACHE_DIR=%s", job->producer_cache),
        format("TRITON_CACHE_DIR=%s", job->producer_cache),
        format("TMPDIR=%s", job->directory),
        NULL,
    };
    struct program program = {
        .argv = job->filled.command,
        .directory = job->filled.node.document->directory,
        .log = job->candidate->log,
        .environment = environment,
    };
    tc_status status = TC_OK;
    if (job->filled.kind == FROM_SOURCE) {
        status = compile_prepare(workshop, job, &program);
    }
    clock_gettime(CLOCK_REALTIME, &job->started);
    return status == TC_OK ? process_start(&program, &job->process) : status;
}

static tc_status start_job(const struct workshop *workshop, struct job *job)
{
    tc_status status = temporary_directory(&job->directory);
    if (status != TC_OK) {
        return status;
    }
    job->output = format("%s/kernel", job->directory);
    job->producer_cache = format("%s/cache", job->directory);
    status = os_make_directories(job->producer_cache);
    if (status == TC_OK) {
        status = fill_blueprint(workshop, job);
    }
    return status == TC_OK ? run_job(workshop, job) : status;
}

/* `slot` stays free if there is nothing to run. */
static tc_status take_on(const struct workshop *workshop, struct candidate *candidate,
                         struct job *slot)
{
    if (candidate->original) {
        return stock_copy(workshop, candidate);
    }
    candidate->log = stock_log_path(workshop, candidate);
    struct job job = {.candidate = candidate, .output = ""};
    tc_status status = fill_blueprint(workshop, &job);
    if (status == TC_OK && workshop->may_build) {
        status = ingredients_gather(workshop, &job);
    }
    if (status != TC_OK || stock_recall(workshop, &job)) {
        return status;
    }
    if (!workshop->may_build) {
        return fail(TC_ERROR_NO_MATCH,
                    "%s has no build of %s for %s; build it there first, from this very spec",
                    workshop->directory, candidate->label, workshop->target);
    }
    *slot = job;
    return start_job(workshop, slot);
}

static void release(struct job *job)
{
    process_kill(&job->process);
    directory_remove(job->directory);
    *job = (struct job){0};
}

static void count_finished(struct pool *pool, const struct candidate *candidate)
{
    pool->finished++;
    if (candidate->failure) {
        pool->failed++;
    }
    const char *detail = pool->failed > 0 ? format("%zu failed", pool->failed) : "";
    progress_show("building", pool->finished, pool->count, detail);
}

/* Collects the slot's job if that has ended, and gives a free slot its next one. */
static tc_status tend(struct pool *pool, struct job *slot)
{
    tc_status status = interrupt_check();
    if (status == TC_OK && slot->candidate &&
        process_has_ended(&slot->process, pool->workshop->timeout)) {
        status = stock_store(pool->workshop, slot);
        count_finished(pool, slot->candidate);
        release(slot);
    }
    while (status == TC_OK && !slot->candidate && pool->taken < pool->count) {
        struct candidate *candidate = pool->candidates[pool->taken++];
        status = take_on(pool->workshop, candidate, slot);
        if (!slot->candidate) {
            count_finished(pool, candidate);
        }
    }
    return status;
}

tc_status build_all(const struct workshop *workshop, struct candidate *const *candidates,
                    size_t count)
{
    struct pool pool = {
        .workshop = workshop,
        .jobs = allocate(workshop->jobs, sizeof(struct job)),
        .candidates = candidates,
        .count = count,
    };
    tc_status status = TC_OK;
    progress_show("building", 0, count, "");
    while (status == TC_OK && pool.finished < count) {
        for (size_t i = 0; status == TC_OK && i < workshop->jobs; i++) {
            status = tend(&pool, &pool.jobs[i]);
        }
        progress_tick();
        process_pause();
    }
    for (size_t i = 0; i < workshop->jobs; i++) {
        release(&pool.jobs[i]);
    }
    progress_clear();
    return status;
}
