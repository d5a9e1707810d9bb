#include "build.h"

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/progress.h"
#include "../process/cleanup_process.h"
#include "../process/interrupt.h"
#include "build_cache.h"
#include "build_inputs.h"
#include "compile.h"

struct build_queue {
    const struct build_options *build_options;
    struct build_job *jobs; /* those with no candidate are free */
    struct candidate *const *candidates;
    size_t count;
    size_t taken;
    size_t finished;
    size_t failed;
};

static tc_status fill_build_spec(const struct build_options *build_options, struct build_job *job)
{
    json_t *values = build_spec_values(job->candidate->config, build_options->target, job->output);
    return build_spec_fill(job->candidate->build_spec, values, &job->filled);
}

static tc_status run_job(const struct build_options *build_options, struct build_job *job)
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
        status = compile_prepare(build_options, job, &program);
    }
    clock_gettime(CLOCK_REALTIME, &job->started);
    return status == TC_OK ? process_start(&program, &job->process) : status;
}

static tc_status start_job(const struct build_options *build_options, struct build_job *job)
{
    TRY(temporary_directory(&job->directory));
    job->output = format("%s/kernel", job->directory);
    job->producer_cache = format("%s/cache", job->directory);
    TRY(os_make_directories(job->producer_cache));
    TRY(fill_build_spec(build_options, job));
    return run_job(build_options, job);
}

/* `slot` stays free if there is nothing to run. */
static tc_status take_on(const struct build_options *build_options, struct candidate *candidate,
                         struct build_job *slot)
{
    if (candidate->original) {
        return build_cache_copy(build_options, candidate);
    }
    candidate->log = build_cache_log_path(build_options, candidate);
    struct build_job job = {.candidate = candidate, .output = ""};
    tc_status status = fill_build_spec(build_options, &job);
    if (status == TC_OK && build_options->may_build) {
        status = build_inputs_gather(build_options, &job);
    }
    if (status != TC_OK || build_cache_recall(build_options, &job)) {
        return status;
    }
    if (!build_options->may_build) {
        return fail(TC_ERROR_NO_MATCH,
                    "%s has no build of %s for %s; build it there first, from this very spec",
                    build_options->directory, candidate->label, build_options->target);
    }
    *slot = job;
    return start_job(build_options, slot);
}

static void release(struct build_job *job)
{
    process_kill(&job->process);
    directory_remove(job->directory);
    *job = (struct build_job){0};
}

static void count_finished(struct build_queue *pool, const struct candidate *candidate)
{
    pool->finished++;
    if (candidate->failure) {
        pool->failed++;
    }
    const char *detail = pool->failed > 0 ? format("%zu failed", pool->failed) : "";
    progress_show("building", pool->finished, pool->count, detail);
}

/* Collects the slot's job if that has ended, and gives a free slot its next one. */
static tc_status tend(struct build_queue *pool, struct build_job *slot)
{
    tc_status status = interrupt_check();
    if (status == TC_OK && slot->candidate &&
        process_has_ended(&slot->process, pool->build_options->timeout)) {
        status = build_cache_store(pool->build_options, slot);
        count_finished(pool, slot->candidate);
        release(slot);
    }
    while (status == TC_OK && !slot->candidate && pool->taken < pool->count) {
        struct candidate *candidate = pool->candidates[pool->taken++];
        status = take_on(pool->build_options, candidate, slot);
        if (!slot->candidate) {
            count_finished(pool, candidate);
        }
    }
    return status;
}

tc_status build_all(const struct build_options *build_options, struct candidate *const *candidates,
                    size_t count)
{
    struct build_queue pool = {
        .build_options = build_options,
        .jobs = allocate(build_options->jobs, sizeof(struct build_job)),
        .candidates = candidates,
        .count = count,
    };
    tc_status status = TC_OK;
    progress_show("building", 0, count, "");
    while (status == TC_OK && pool.finished < count) {
        for (size_t i = 0; status == TC_OK && i < build_options->jobs; i++) {
            status = tend(&pool, &pool.jobs[i]);
        }
        progress_tick();
        process_pause();
    }
    for (size_t i = 0; i < build_options->jobs; i++) {
        release(&pool.jobs[i]);
    }
    progress_clear();
    return status;
}
