#include "tuning.h"

#include "../cli/clock.h"
#include "../cli/files.h"
#include "../cli/memory.h"
#include "build.h"

static bool is_built(const struct candidate *candidate)
{
    return candidate->entry || candidate->failure;
}

/* Builds the reference, and this shard's candidates among the first `count`. */
static tc_status build_first(struct tuning *tuning, size_t count)
{
    struct candidate *reference = &tuning->reference;
    struct candidate **wanted = allocate(count + 1, sizeof(struct candidate *));
    size_t wanted_count = 0;
    if (reference->config && !is_built(reference)) {
        wanted[wanted_count++] = reference;
    }
    for (size_t i = 0; i < count && i < tuning->candidate_count; i++) {
        if (tuning->candidates[i].is_ours && !is_built(&tuning->candidates[i])) {
            wanted[wanted_count++] = &tuning->candidates[i];
        }
    }
    double start = seconds_now();
    tc_status status = build_all(&tuning->build_options, wanted, wanted_count);
    tuning->build_seconds += seconds_now() - start;
    if (status == TC_OK && reference->failure) {
        return fail(TC_ERROR_ARGUMENT, "the reference did not build: %s\nIts log is %s",
                    reference->failure, reference->log);
    }
    return status;
}

static void enter_reference(struct tuning *tuning)
{
    const struct timed_kernel reference = {
        .role = ROLE_REFERENCE,
        .label = "reference",
        .entry = tuning->reference.entry,
        .cache = tuning->reference_cache,
        .name = tuning->spec.reference_name,
    };
    if (reference.entry || reference.name) {
        results_add(&tuning->results, reference);
    }
}

/* Sets up the benchmark among all that have been built. */
static tc_status enter_candidates(struct tuning *tuning)
{
    struct benchmark *benchmark = &tuning->results.benchmark;
    *benchmark = (struct benchmark){benchmark->machine, tuning->spec.method, tuning->spec.tolerance,
                                    .checker = tuning->spec.checker};
    tuning->timed_candidates = allocate(tuning->candidate_count + 1, sizeof(struct candidate *));
    enter_reference(tuning);
    struct entries entries = {0};
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        struct candidate *candidate = &tuning->candidates[i];
        if (candidate->entry) {
            tuning->timed_candidates[benchmark->timed_kernel_count] = candidate;
            results_add(&tuning->results, (struct timed_kernel){ROLE_CANDIDATE, candidate->label,
                                                                .entry = candidate->entry});
            entries_add(&entries, candidate->entry);
        }
    }
    if (tuning->spec.drafts.count == 0) {
        TRY(tuning_gather_shapes(tuning, &entries));
    }
    return results_plan(&tuning->results, &entries, &tuning->shapes, tuning->ordinal);
}

static tc_status open_build_options(struct build_options *build_options)
{
    TRY(os_make_directories(build_options->directory));
    return path_resolve(build_options->directory, &build_options->directory);
}

/* To take the first valid config, it is enough to build a few at a time. */
static tc_status search(struct tuning *tuning)
{
    size_t total = tuning->candidate_count;
    bool is_lazy = tuning->spec.method.search == SEARCH_FIRST;
    size_t count = is_lazy ? tuning->build_options.jobs * tuning->shard_count : total;
    for (;; count *= 2) {
        tc_status status = build_first(tuning, count);
        if (status == TC_OK) {
            status = enter_candidates(tuning);
        }
        if (status == TC_OK) {
            status = tuning_measure(tuning);
        }
        const struct benchmark_results *results = &tuning->results;
        bool is_solved =
            results->benchmark.problem_count > 0 && results_count_unsolved(results) == 0;
        if (status != TC_OK || count >= total || is_solved) {
            return status;
        }
    }
}

bool tuning_has_winners(const struct tuning *tuning)
{
    return results_count_unsolved(&tuning->results) < tuning->results.benchmark.problem_count;
}

tc_status tuning_run(struct tuning *tuning)
{
    TRY(open_build_options(&tuning->build_options));
    if (!tuning->will_measure) {
        return build_first(tuning, tuning->candidate_count);
    }
    tc_status status = search(tuning);

    /* Even with no winner, a shard must take out what its candidates were before. */
    bool is_busy_shard = tuning->shard_count > 1 && tuning->shard < tuning->candidate_count;
    if (status == TC_OK && (tuning_has_winners(tuning) || is_busy_shard)) {
        status = tuning_publish(tuning);
    }
    return status;
}
