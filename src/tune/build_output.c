#include "build_output.h"

#include <string.h>

#include "../cache/entries.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "../cli/values.h"

static tc_status add_file(const struct build_options *build_options, const struct build_job *job,
                          tc_change *change)
{
    const struct build_spec *filled = &job->filled;
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    file.path = job->output;
    file.signature = filled->signature;
    file.launch = filled->launch;
    file.config = json_text(job->candidate->config);
    file.target = same_text(build_options->target, "host") ? NULL : build_options->target;
    if (filled->source) {
        file.source_path = build_spec_path(filled, filled->source);
    }
    tc_status status = tc_change_add_file(change, &file, NULL);
    const char *prefix = format("%s: ", job->output); /* a path that will soon be gone */
    if (status != TC_OK && starts_with(tc_last_error(), prefix)) {
        return fail(status, "%s", tc_last_error() + strlen(prefix));
    }
    return status;
}

static tc_status add_entry(const struct build_spec *filled, const tc_entry *entry,
                           const char *config, tc_change *change)
{
    tc_refinement refinement = TC_REFINEMENT_INIT;
    refinement.signature = filled->refine;
    refinement.grid = filled->grid;
    refinement.config = config;
    return tc_change_add_entry(change, entry, &refinement, NULL);
}

static tc_status add_produced(const struct build_job *job, tc_change *change)
{
    tc_cache *cache = NULL;
    struct entries entries = {0};
    tc_status status = tc_open_cache(job->producer_cache, NULL, &cache);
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

tc_status build_output_add(const struct build_options *build_options, const struct build_job *job,
                           tc_change *change)
{
    if (job->candidate->original) {
        return add_entry(&job->filled, job->candidate->original, NULL, change);
    }
    if (file_is_regular(job->output)) {
        return add_file(build_options, job, change);
    }
    return add_produced(job, change);
}
