#include "build_cache.h"

#include <string.h>

#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"
#include "build_inputs.h"
#include "build_output.h"
#include "compile.h"

static const char *key_of(const struct build_options *build_options,
                          const struct candidate *candidate)
{
    json_t *facts = build_spec_facts(candidate->build_spec);
    set_text(facts, "name", build_options->name);
    set_text(facts, "candidate", candidate->identity);
    set_text(facts, "target", build_options->target);
    return json_hash(facts);
}

static const char *kernels_path(const struct build_options *build_options)
{
    return format("%s/kernels", build_options->directory);
}

static const char *receipt_path(const struct build_options *build_options,
                                const struct candidate *candidate)
{
    return format("%s/builds/%s.json", build_options->directory, key_of(build_options, candidate));
}

const char *build_cache_log_path(const struct build_options *build_options,
                                 const struct candidate *candidate)
{
    return format("%s/builds/%s.log", build_options->directory, key_of(build_options, candidate));
}

/* A cache never reads a name twice, so each candidate gets a view of its own. */
static tc_status fetch_entry(const struct build_options *build_options, struct candidate *candidate)
{
    tc_cache *cache;
    TRY(command_open_another(build_options->command, kernels_path(build_options), &cache));
    return entries_find_one(cache, key_of(build_options, candidate), &candidate->entry);
}

static bool deserves_another_try(const struct build_options *build_options, const json_t *receipt)
{
    if (json_object_get(receipt, "timeout") &&
        get_number(receipt, "timeout") < build_options->timeout) {
        return true;
    }
    return get_flag(receipt, "retry") ||
           (build_options->retries && json_get_string(receipt, "failure"));
}

static bool still_holds(const struct build_options *build_options, const struct build_job *job,
                        const json_t *receipt)
{
    return same_text(json_get_string(receipt, "tool"), job->tool) &&
           same_text(json_get_string(receipt, "recipe"), job->candidate->build_hash) &&
           !deserves_another_try(build_options, receipt) &&
           build_inputs_are_unchanged(build_options, &job->filled,
                                      json_object_get(receipt, "files"));
}

bool build_cache_recall(const struct build_options *build_options, const struct build_job *job)
{
    struct candidate *candidate = job->candidate;
    const json_t *receipt = file_read_json(receipt_path(build_options, candidate));
    const char *build_hash = json_get_string(receipt, "recipe");
    if (!build_hash || (build_options->may_build && !still_holds(build_options, job, receipt))) {
        return false;
    }
    candidate->build_hash = build_hash;
    candidate->failure = json_get_string(receipt, "failure");
    build_inputs_sum_up(json_get_string(receipt, "tool"), json_object_get(receipt, "files"),
                        candidate);
    candidate->was_reused = candidate->failure || fetch_entry(build_options, candidate) == TC_OK;
    return candidate->was_reused;
}

/* What is wrong with the kernel is the candidate's failure. What is wrong with the disk is ours. */
static tc_status file_kernel(const struct build_options *build_options, const struct build_job *job)
{
    struct candidate *candidate = job->candidate;
    tc_change *change = NULL;
    TRY(tc_begin_change(kernels_path(build_options), key_of(build_options, candidate),
                        TC_WRITE_REPLACE, &change));
    tc_status status = build_output_add(build_options, job, change);
    if (status == TC_OK) {
        status = tc_commit_change(change, NULL);
    } else if (status != TC_ERROR_IO && status != TC_ERROR_NO_MEMORY) {
        candidate->failure = format("%s", tc_last_error());
        status = TC_OK;
    }
    tc_free_change(change);
    return status == TC_OK && !candidate->failure ? fetch_entry(build_options, candidate) : status;
}

static void note_failure(const struct build_options *build_options, const struct build_job *job,
                         json_t *receipt)
{
    struct candidate *candidate = job->candidate;
    const struct process *process = &job->process;
    if (process->timed_out) {
        candidate->failure = format("it took over %g seconds", build_options->timeout);
        set_real(receipt, "timeout", build_options->timeout);
        return;
    }
    bool has_exited = WIFEXITED(process->status);
    candidate->failure =
        has_exited ? compile_complaint(candidate->log) : format("it %s", process_ending(process));

    /* Most likely memory ran out, for the program or for one that it started. */
    if (!has_exited || strcasestr(candidate->failure, "killed")) {
        set_flag(receipt, "retry", true);
    }
}

tc_status build_cache_store(const struct build_options *build_options, const struct build_job *job)
{
    struct candidate *candidate = job->candidate;
    json_t *receipt = new_object();

    /* A compiler that misses a header lists none, so nothing would tell us when it turns up. */
    bool are_files_known =
        job->filled.kind != FROM_SOURCE || compile_list_headers(build_options, job);
    bool is_in_doubt = !are_files_known && !job->process.timed_out;
    set_flag(receipt, "retry", is_in_doubt || build_inputs_were_edited(build_options, job));
    build_inputs_sum_up(job->tool, job->files, candidate);

    tc_status status = TC_OK;
    if (process_succeeded(&job->process)) {
        status = file_kernel(build_options, job);
    } else {
        note_failure(build_options, job, receipt);
    }
    set_text(receipt, "tool", job->tool);
    set_text(receipt, "recipe", candidate->build_hash);
    set_text(receipt, "failure", candidate->failure);
    json_object_set(receipt, "files", job->files);
    return status == TC_OK ? file_write_json(receipt_path(build_options, candidate), receipt)
                           : status;
}

tc_status build_cache_copy(const struct build_options *build_options, struct candidate *candidate)
{
    struct build_job job = {.candidate = candidate, .filled = *candidate->build_spec};
    candidate->build_hash = json_hash(build_spec_facts(candidate->build_spec));
    build_inputs_sum_up("", new_object(), candidate);
    return file_kernel(build_options, &job);
}
