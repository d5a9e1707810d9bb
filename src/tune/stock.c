#include "stock.h"

#include <string.h>

#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"
#include "compile.h"
#include "harvest.h"
#include "ingredients.h"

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

/* A cache never reads a name twice, so each candidate gets a view of its own. */
static tc_status fetch_entry(const struct workshop *workshop, struct candidate *candidate)
{
    tc_cache *cache;
    tc_status status = command_open_another(workshop->command, kernels_path(workshop), &cache);
    return status == TC_OK ? entries_find_one(cache, key_of(workshop, candidate), &candidate->entry)
                           : status;
}

static bool deserves_another_try(const struct workshop *workshop, const json_t *receipt)
{
    if (json_object_get(receipt, "timeout") && get_number(receipt, "timeout") < workshop->timeout) {
        return true;
    }
    return get_flag(receipt, "retry") || (workshop->retries && json_get_string(receipt, "failure"));
}

static bool still_holds(const struct workshop *workshop, const struct job *job,
                        const json_t *receipt)
{
    return same_text(json_get_string(receipt, "tool"), job->tool) &&
           same_text(json_get_string(receipt, "recipe"), job->candidate->recipe) &&
           !deserves_another_try(workshop, receipt) &&
           ingredients_are_unchanged(workshop, &job->filled, json_object_get(receipt, "files"));
}

bool stock_recall(const struct workshop *workshop, const struct job *job)
{
    struct candidate *candidate = job->candidate;
    const json_t *receipt = file_read_json(receipt_path(workshop, candidate));
    const char *recipe = json_get_string(receipt, "recipe");
    if (!recipe || (workshop->may_build && !still_holds(workshop, job, receipt))) {
        return false;
    }
    candidate->recipe = recipe;
    candidate->failure = json_get_string(receipt, "failure");
    ingredients_sum_up(json_get_string(receipt, "tool"), json_object_get(receipt, "files"),
                       candidate);
    candidate->was_reused = candidate->failure || fetch_entry(workshop, candidate) == TC_OK;
    return candidate->was_reused;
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
    status = harvest(workshop, job, change);
    if (status == TC_OK) {
        status = tc_commit_change(change, NULL);
    } else if (status != TC_ERROR_IO && status != TC_ERROR_NO_MEMORY) {
        candidate->failure = format("%s", tc_last_error());
        status = TC_OK;
    }
    tc_free_change(change);
    return status == TC_OK && !candidate->failure ? fetch_entry(workshop, candidate) : status;
}

static void note_failure(const struct workshop *workshop, const struct job *job, json_t *receipt)
{
    struct candidate *candidate = job->candidate;
    const struct process *process = &job->process;
    if (process->timed_out) {
        candidate->failure = format("it took over %g seconds", workshop->timeout);
        set_real(receipt, "timeout", workshop->timeout);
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

tc_status stock_store(const struct workshop *workshop, const struct job *job)
{
    struct candidate *candidate = job->candidate;
    json_t *receipt = new_object();

    /* A compiler that misses a header lists none, so nothing would tell us when it turns up. */
    bool are_files_known = job->filled.kind != FROM_SOURCE || compile_list_headers(workshop, job);
    bool is_in_doubt = !are_files_known && !job->process.timed_out;
    set_flag(receipt, "retry", is_in_doubt || ingredients_were_edited(workshop, job));
    ingredients_sum_up(job->tool, job->files, candidate);

    tc_status status = TC_OK;
    if (process_succeeded(&job->process)) {
        status = file_kernel(workshop, job);
    } else {
        note_failure(workshop, job, receipt);
    }
    set_text(receipt, "tool", job->tool);
    set_text(receipt, "recipe", candidate->recipe);
    set_text(receipt, "failure", candidate->failure);
    json_object_set(receipt, "files", job->files);
    return status == TC_OK ? file_write_json(receipt_path(workshop, candidate), receipt) : status;
}

tc_status stock_copy(const struct workshop *workshop, struct candidate *candidate)
{
    struct job job = {.candidate = candidate, .filled = *candidate->blueprint};
    candidate->recipe = json_hash(blueprint_facts(candidate->blueprint));
    ingredients_sum_up("", new_object(), candidate);
    return file_kernel(workshop, &job);
}
