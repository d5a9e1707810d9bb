#include "build.h"

#include <string.h>

#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/progress.h"
#include "../cli/report.h"
#include "base/json.h"
#include "compile.h"
#include "stock.h"

struct pool {
    const struct workshop *workshop;
    struct job *jobs;   /* those with no candidate are free */
    const char **tools; /* each job's */
    size_t running;
    size_t finished;
    size_t failed;
};

static tc_status run_for_version(const struct workshop *workshop, const struct blueprint *blueprint,
                                 const char *const *argv, const char **hash)
{
    const char *directory = NULL;
    struct process process;
    tc_status status = temporary_directory(&directory);
    if (status != TC_OK) {
        return status;
    }
    const struct program program = {argv, blueprint->node.document->directory,
                                    .log = format("%s/version", directory)};
    status = process_start(&program, &process);
    if (status == TC_OK) {
        status = process_wait(&process, workshop->timeout + 60);
    }
    if (status == TC_OK && !process_succeeded(&process)) {
        status = fail(TC_ERROR_ARGUMENT, "asked for its version, %s %s: %s", argv[0],
                      process_ending(&process), log_gist(program.log));
    }
    *hash = file_hash(program.log);
    directory_remove(directory);
    return status;
}

/* A hash that changes with the compiler, or with the command's program and version. */
static tc_status identify_tool(const struct workshop *workshop, const struct blueprint *blueprint,
                               const char **tool)
{
    static json_t *known;
    known = known ? known : new_object();
    const char *key = node_place(blueprint->node);
    key = format("%s %s", key, blueprint->node.name);
    *tool = json_get_string(known, key);
    if (*tool) {
        return TC_OK;
    }
    bool is_source = blueprint->kind == FROM_SOURCE;
    const char *const *argv = is_source ? compile_version_command(blueprint) : blueprint->version;
    const char *program = is_source ? NULL : program_find(blueprint->command[0]);
    const char *version = "";
    tc_status status = argv[0] ? run_for_version(workshop, blueprint, argv, &version) : TC_OK;
    if (status != TC_OK) {
        return fail_within(status, "%s", node_place(blueprint->node));
    }
    *tool = format("%s %s", version, program ? file_hash(program) : "");
    set_text(known, key, *tool);
    return TC_OK;
}

static tc_status prepare_command(const struct job *job, struct program *program)
{
    const char *cache = format("%s/cache", job->directory);
    const char **environment = allocate(3, sizeof *environment);
    environment[0] = format("TILELANG_CACHE_DIR=%s", cache);
    environment[1] = format("TRITON_CACHE_DIR=%s", cache);
    program->argv = job->filled.command;
    program->directory = job->filled.node.document->directory;
    program->environment = environment;
    return TC_OK;
}

static tc_status start_log(const struct program *program)
{
    struct text line = {0};
    for (size_t i = 0; program->argv[i]; i++) {
        text_add(&line, "%s%s", program->argv[i], program->argv[i + 1] ? " " : "\n");
    }
    const char *text = finish(&line);
    tc_status status = file_write(program->log, text, strlen(text));
    return status == TC_OK && chmod(program->log, 0644) != 0 ? fail_errno("%s", program->log)
                                                             : status;
}

static tc_status start_job(const struct workshop *workshop, struct job *job)
{
    struct candidate *candidate = job->candidate;
    struct program program = {.log = candidate->log};
    tc_status status = temporary_directory(&job->directory);
    if (status != TC_OK) {
        return status;
    }
    job->output = format("%s/kernel", job->directory);
    json_t *values = blueprint_values(candidate->config, workshop->target, job->output);
    status = blueprint_fill(candidate->blueprint, values, &job->filled);
    if (status == TC_OK) {
        status = os_make_directories(format("%s/cache", job->directory));
    }
    if (status == TC_OK) {
        status = job->filled.kind == FROM_SOURCE ? compile_prepare(workshop, job, &program)
                                                 : prepare_command(job, &program);
    }
    if (status == TC_OK) {
        status = start_log(&program);
    }
    return status == TC_OK ? process_start(&program, &job->process) : status;
}

static tc_status recall_unchecked(const struct workshop *workshop, struct candidate *candidate)
{
    tc_status status = stock_recall(workshop, candidate, NULL);
    if (status == TC_OK && !candidate->was_reused) {
        return fail(TC_ERROR_NO_MATCH,
                    "%s has no build of %s for %s; build it there first, from this very spec",
                    workshop->directory, candidate->label, workshop->target);
    }
    return status;
}

/* The job stays free if there is nothing to run. */
static tc_status take_on(struct pool *pool, size_t slot, struct candidate *candidate)
{
    const struct workshop *workshop = pool->workshop;
    if (candidate->original) {
        return stock_copy(workshop, candidate);
    }
    candidate->log = stock_log_path(workshop, candidate);
    if (!workshop->may_build) {
        return recall_unchecked(workshop, candidate);
    }
    struct job job = {.candidate = candidate};
    json_t *values = blueprint_values(candidate->config, workshop->target, "");
    tc_status status = blueprint_fill(candidate->blueprint, values, &job.filled);
    if (status == TC_OK) {
        stock_list_named_files(workshop, &job);
        status = identify_tool(workshop, candidate->blueprint, &pool->tools[slot]);
    }
    if (status == TC_OK) {
        status = stock_recall(workshop, candidate, pool->tools[slot]);
    }
    if (status != TC_OK || candidate->was_reused) {
        return status;
    }
    pool->jobs[slot] = job;
    pool->running++;
    return start_job(workshop, &pool->jobs[slot]);
}

static void release(struct pool *pool, struct job *job)
{
    process_kill(&job->process);
    directory_remove(job->directory);
    *job = (struct job){0};
    pool->running--;
}

static void count_finished(struct pool *pool, const struct candidate *candidate, size_t total)
{
    pool->finished++;
    pool->failed += candidate->failure != NULL;
    progress_show("building", pool->finished, total,
                  pool->failed > 0 ? format("%zu failed", pool->failed) : "");
}

tc_status build_all(const struct workshop *workshop, struct candidate *const *candidates,
                    size_t count)
{
    struct pool pool = {workshop, allocate(workshop->jobs, sizeof *pool.jobs),
                        .tools = allocate(workshop->jobs, sizeof *pool.tools)};
    tc_status status = TC_OK;
    size_t next = 0;
    progress_show("building", 0, count, "");
    while (status == TC_OK && pool.finished < count) {
        for (size_t slot = 0; status == TC_OK && slot < workshop->jobs; slot++) {
            struct job *job = &pool.jobs[slot];
            if (job->candidate && process_has_ended(&job->process, workshop->timeout)) {
                status = stock_store(workshop, job, pool.tools[slot]);
                count_finished(&pool, job->candidate, count);
                release(&pool, job);
            }
            while (status == TC_OK && !job->candidate && next < count) {
                status = take_on(&pool, slot, candidates[next++]);
                if (!job->candidate) {
                    count_finished(&pool, candidates[next - 1], count);
                }
            }
        }
        status = status == TC_OK ? process_check_interrupt() : status;
        progress_tick();
        if (pool.running > 0) {
            process_pause();
        }
    }
    for (size_t slot = 0; slot < workshop->jobs; slot++) {
        if (pool.jobs[slot].candidate) {
            release(&pool, &pool.jobs[slot]);
        }
    }
    progress_clear();
    return status;
}
