#include "stock.h"

#include <string.h>

#include <tilecache/write.h>

#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "base/json.h"
#include "compile.h"

/* Marks the names of files that are relative to the spec. */
#define SPEC_FILE "spec/"

static const char *key_of(const struct workshop *workshop, const struct candidate *candidate)
{
    json_t *facts = blueprint_facts(candidate->blueprint);
    set_text(facts, "name", workshop->name);
    set_text(facts, "candidate", candidate->identity);
    set_text(facts, "target", workshop->target);
    return json_hash(facts);
}

static const char *kernels_path(const struct workshop *workshop)
{
    return format("%s/kernels", workshop->directory);
}

static const char *receipt_path(const struct workshop *workshop, const struct candidate *candidate)
{
    return format("%s/builds/%s.json", workshop->directory, key_of(workshop, candidate));
}

const char *stock_log_path(const struct workshop *workshop, const struct candidate *candidate)
{
    return format("%s/builds/%s.log", workshop->directory, key_of(workshop, candidate));
}

static const char *locate(const struct workshop *workshop, const struct blueprint *blueprint,
                          const char *name)
{
    if (starts_with(name, SPEC_FILE)) {
        return path_from(blueprint->node.document->directory, name + strlen(SPEC_FILE));
    }
    return blueprint->kind == FROM_SOURCE ? compile_locate(workshop, blueprint, name) : name;
}

static void add_spec_file(const struct blueprint *blueprint, const char *name, json_t *files)
{
    const char *path = path_from(blueprint->node.document->directory, name);
    set_text(files, format(SPEC_FILE "%s", name), file_hash(path));
}

void stock_list_named_files(const struct workshop *workshop, struct job *job)
{
    const struct blueprint *blueprint = job->candidate->blueprint;
    job->files = new_object();
    if (blueprint->source) {
        add_spec_file(blueprint, blueprint->source, job->files);
    }
    for (size_t i = 0; blueprint->depends[i]; i++) {
        add_spec_file(blueprint, blueprint->depends[i], job->files);
    }
    for (size_t i = 0; blueprint->command[i]; i++) {
        if (file_is_regular(
                path_from(blueprint->node.document->directory, blueprint->command[i]))) {
            add_spec_file(blueprint, blueprint->command[i], job->files);
        }
    }
    json_t *facts = blueprint_facts(blueprint);
    set_text(facts, "name", workshop->name);
    json_object_set(facts, "files", job->files);
    job->candidate->recipe = json_hash(facts);

    /* A file that only this config names is no part of what all candidates share. */
    for (size_t i = 0; job->filled.command[i]; i++) {
        if (file_is_regular(
                path_from(blueprint->node.document->directory, job->filled.command[i]))) {
            add_spec_file(blueprint, job->filled.command[i], job->files);
        }
    }
}

/* A toolkit's own headers, which have absolute names, differ from one machine to the next. */
static const char *hash_sources(const struct job *job)
{
    json_t *facts = new_object();
    const char *name;
    json_t *hash;
    json_object_foreach (job->files, name, hash) {
        if (name[0] != '/') {
            json_object_set_nocheck(facts, name, hash);
        }
    }
    set_text(facts, "/recipe", job->candidate->recipe);
    return json_hash(facts);
}

/* A cache never reads a name twice, so each candidate gets a view of its own. */
static tc_status fetch_entry(const struct workshop *workshop, struct candidate *candidate)
{
    tc_cache *cache;
    tc_status status = command_open_another(workshop->command, kernels_path(workshop), &cache);
    return status == TC_OK ? entries_find_one(cache, key_of(workshop, candidate), &candidate->entry)
                           : status;
}

static bool still_holds(const struct workshop *workshop, const struct candidate *candidate,
                        const json_t *receipt, const char *tool)
{
    const json_t *timeout = json_object_get(receipt, "timeout");
    if (!same_text(json_get_string(receipt, "tool"), tool) ||
        !same_text(json_get_string(receipt, "recipe"), candidate->recipe) ||
        json_is_true(json_object_get(receipt, "retry")) ||
        (timeout && json_number_value(timeout) < workshop->timeout)) {
        return false;
    }
    const char *name;
    json_t *hash;
    json_object_foreach (json_object_get(receipt, "files"), name, hash) {
        const char *path = locate(workshop, candidate->blueprint, name);
        if (!same_text(json_string_value(hash), file_hash(path))) {
            return false;
        }
    }
    return true;
}

tc_status stock_recall(const struct workshop *workshop, struct candidate *candidate,
                       const char *tool)
{
    const json_t *receipt = file_read_json(receipt_path(workshop, candidate));
    if (!json_get_string(receipt, "recipe") || !json_get_string(receipt, "sources") ||
        (workshop->may_build && !still_holds(workshop, candidate, receipt, tool))) {
        return TC_OK;
    }
    candidate->recipe = json_get_string(receipt, "recipe");
    candidate->sources = json_get_string(receipt, "sources");
    candidate->failure = json_get_string(receipt, "failure");
    candidate->was_reused = candidate->failure || fetch_entry(workshop, candidate) == TC_OK;
    return TC_OK;
}

static tc_status add_file(const struct workshop *workshop, const struct job *job, tc_change *change)
{
    const struct blueprint *filled = &job->filled;
    if (!filled->signature) {
        return fail(TC_ERROR_ARGUMENT, "it wrote {output}, so the spec needs a \"signature\"");
    }
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = job->output;
    file.signature = filled->signature;
    file.launch = filled->launch;
    file.config = json_text(job->candidate->config);
    file.target = same_text(workshop->target, "host") ? NULL : workshop->target;
    if (filled->source) {
        file.source_path = path_from(filled->node.document->directory, filled->source);
    }
    return tc_change_add_file(change, &file, NULL);
}

static tc_status add_entry(const struct blueprint *filled, const tc_entry *entry,
                           const char *config, tc_change *change)
{
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = filled->refine;
    refinement.grid = filled->grid;
    refinement.config = config;
    return tc_change_add_entry(change, entry, &refinement, NULL);
}

static tc_status add_produced(const struct job *job, tc_change *change)
{
    tc_cache *cache = NULL;
    struct entries entries = {0};
    tc_status status = tc_open_cache(format("%s/cache", job->directory), NULL, &cache);
    if (status == TC_OK) {
        status = entries_list(cache, NULL, &entries);
    }
    if (status == TC_OK && entries.count != 1) {
        status =
            fail(TC_ERROR_ARGUMENT,
                 "it wrote no {output}, and compiled %zu kernels rather than one", entries.count);
    }
    if (status == TC_OK) {
        status =
            add_entry(&job->filled, entries.items[0], json_text(job->candidate->config), change);
    }
    tc_close_cache(cache);
    return status;
}

/* What is wrong with the kernel is the candidate's failure. What is wrong with the disk is ours. */
static tc_status file_kernel(const struct workshop *workshop, const struct job *job)
{
    struct candidate *candidate = job->candidate;
    tc_change *change = NULL;
    tc_status status = tc_begin_change(kernels_path(workshop), key_of(workshop, candidate),
                                       TC_WRITE_REPLACE, &change);
    if (status != TC_OK) {
        return status;
    }
    if (candidate->original) {
        status = add_entry(&job->filled, candidate->original, NULL, change);
    } else {
        status = file_is_regular(job->output) ? add_file(workshop, job, change)
                                              : add_produced(job, change);
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, NULL);
    } else if (status != TC_ERROR_IO && status != TC_ERROR_NO_MEMORY) {
        const char *prefix = format("%s: ", job->output ? job->output : "");
        const char *reason = tc_last_error();
        candidate->failure =
            format("%s", reason + (starts_with(reason, prefix) ? strlen(prefix) : 0));
        status = TC_OK;
    }
    tc_free_change(change);
    return status == TC_OK && !candidate->failure ? fetch_entry(workshop, candidate) : status;
}

tc_status stock_store(const struct workshop *workshop, const struct job *job, const char *tool)
{
    struct candidate *candidate = job->candidate;
    const struct process *process = &job->process;
    bool is_source = job->filled.kind == FROM_SOURCE;
    bool files_are_known = is_source && compile_list_headers(workshop, job);
    candidate->sources = hash_sources(job);

    json_t *receipt = new_object();
    tc_status status = TC_OK;
    if (process->timed_out) {
        candidate->failure = format("it took over %g seconds", workshop->timeout);
        set_real(receipt, "timeout", workshop->timeout);
    } else if (!process_succeeded(process)) {
        candidate->failure = WIFEXITED(process->status) ? log_gist(candidate->log)
                                                        : format("it %s", process_ending(process));
        /* It may have lacked a header or memory, and neither leaves a trace in the files. */
        bool was_killed = !WIFEXITED(process->status) || strstr(candidate->failure, "illed");
        set_flag(receipt, "retry", was_killed || (is_source && !files_are_known));
    } else {
        status = file_kernel(workshop, job);
    }
    set_text(receipt, "tool", tool);
    set_text(receipt, "recipe", candidate->recipe);
    set_text(receipt, "sources", candidate->sources);
    set_text(receipt, "failure", candidate->failure);
    json_object_set(receipt, "files", job->files);
    return status == TC_OK ? file_write_json(receipt_path(workshop, candidate), receipt) : status;
}

tc_status stock_copy(const struct workshop *workshop, struct candidate *candidate)
{
    struct job job = {.candidate = candidate, .filled = *candidate->blueprint};
    candidate->recipe = candidate->sources = json_hash(blueprint_facts(candidate->blueprint));
    return file_kernel(workshop, &job);
}
