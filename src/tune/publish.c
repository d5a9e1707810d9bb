/*
 * Merges this run's winners with what the name holds. Shards do so at the same time, each against
 * the name as it then stands, until that changes nothing; so they end alike in any order.
 */
#include <math.h>
#include <string.h>

#include <tilecache/write.h>

#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/os.h"
#include "provenance.h"
#include "space.h"
#include "tuning.h"

enum { MAX_ROUNDS = 100 };

/* An entry that the name holds, or might. */
struct held_entry {
    const tc_entry *entry;
    const char *id;
    const char *config;
    bool is_stored;
    bool is_doubtful;  /* it may be stale, so it displaces no other */
    size_t timed;      /* NO_KERNEL unless this run has measured it */
    json_t *latencies; /* by conditions */
};

struct merge {
    struct tuning *tuning;
    tc_change *change;
    const char **conditions; /* of each problem */
    struct held_entry *held_entries;
    size_t count;
};

static const char *conditions_of(const char *model, const char *target, const int64_t *point,
                                 size_t size)
{
    struct text text = {0};
    text_add(&text, "%s\n%s\n", model ? model : "", target);
    for (size_t i = 0; i < size; i++) {
        text_add(&text, " %lld", (long long)point[i]);
    }
    return finish(&text);
}

static struct held_entry *find_or_add(struct merge *merge, const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    for (size_t i = 0; i < merge->count; i++) {
        if (same_text(merge->held_entries[i].id, info->id)) {
            return &merge->held_entries[i];
        }
    }
    merge->held_entries = grow(merge->held_entries, merge->count, sizeof *merge->held_entries);
    merge->held_entries[merge->count] = (struct held_entry){
        entry, info->id, info->config, .timed = NO_KERNEL, .latencies = new_object()};
    return &merge->held_entries[merge->count++];
}

static void take_stored(struct merge *merge, const tc_entry *entry)
{
    struct held_entry *held = find_or_add(merge, entry);
    enum freshness freshness = provenance_judge(merge->tuning, entry);
    held->is_stored = true;
    held->is_doubtful = freshness == FRESHNESS_DOUBTFUL;
    for (size_t i = 0; freshness != FRESHNESS_STALE && tc_entry_measurement(entry, i); i++) {
        const tc_measurement_info *found = tc_entry_measurement(entry, i);
        const char *conditions =
            conditions_of(found->gpu_model, found->target, found->point, found->point_size);
        if (found->point_size > 0 || found->details) {
            set_integer(held->latencies, conditions, found->latency_ns);
        }
    }
}

/* A shape that none of this shard's candidates takes still counts, if another shard's does. */
static void list_conditions(struct merge *merge)
{
    const struct benchmark *benchmark = &merge->tuning->results.benchmark;
    struct entries stored = {0};
    for (size_t i = 0; i < merge->count; i++) {
        if (json_object_size(merge->held_entries[i].latencies) > 0) {
            entries_add(&stored, merge->held_entries[i].entry);
        }
    }
    merge->conditions = allocate(benchmark->problem_count, sizeof *merge->conditions);
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        struct problem problem = benchmark->problems[i];
        if (!problem.is_planned) {
            problem_plan(problem.shape, &stored, machine_device(&benchmark->machine), &problem);
        }
        merge->conditions[i] =
            conditions_of(machine_gpu_model(&benchmark->machine),
                          machine_target(&benchmark->machine), problem.point, problem.point_size);
    }
}

/* The same code may be listed twice, and then counts once. */
static void take_measured(struct merge *merge, size_t timed)
{
    const struct benchmark_results *results = &merge->tuning->results;
    const struct candidate *candidate = merge->tuning->timed_candidates[timed];
    if (!candidate || candidate->rejection) {
        return;
    }
    struct held_entry *held = find_or_add(merge, candidate->entry);
    if (held->timed != NO_KERNEL) {
        return;
    }
    held->timed = timed;
    held->entry = candidate->entry;
    held->is_doubtful = false;
    for (size_t i = 0; i < results->benchmark.problem_count; i++) {
        const struct score *score = &results_scores(results, i)[timed];
        if (score->outcome == OUTCOME_PASSED) {
            set_integer(held->latencies, merge->conditions[i], (int64_t)score->latency);
        }
    }
}

/* Lower is better, and ties go to the lower id, as they do in the library. */
static bool is_ahead(const struct held_entry *a, double a_rank, const struct held_entry *b,
                     double b_rank)
{
    return a_rank != b_rank ? a_rank < b_rank : strcmp(a->id, b->id) < 0;
}

/* Given a `call`, only those that take it compete. */
static bool wins_at(const struct merge *merge, const struct held_entry *held,
                    const char *conditions, const struct recorded_call *call)
{
    if (!json_object_get(held->latencies, conditions) ||
        (call && !recorded_call_runs(call, held->entry))) {
        return false;
    }
    double own = get_number(held->latencies, conditions);
    for (size_t i = 0; i < merge->count; i++) {
        const struct held_entry *rival = &merge->held_entries[i];
        const json_t *latency = json_object_get(rival->latencies, conditions);
        if (latency && !rival->is_doubtful &&
            is_ahead(rival, json_number_value(latency), held, own) &&
            (!call || recorded_call_runs(call, rival->entry))) {
            return false;
        }
    }
    return true;
}

static bool wins_somewhere(const struct merge *merge, const struct held_entry *held)
{
    const char *conditions;
    json_t *latency;
    json_object_foreach (held->latencies, conditions, latency) {
        if (wins_at(merge, held, conditions, NULL)) {
            return true;
        }
    }
    /* The fastest at a point may need an alignment or a workspace that a server's call lacks. */
    const struct benchmark *benchmark = &merge->tuning->results.benchmark;
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        const struct recorded_call *call = benchmark->problems[i].shape->call;
        if (call && wins_at(merge, held, merge->conditions[i], call)) {
            return true;
        }
    }
    return false;
}

/* Lower is better: the one asked for; else the one for the most shapes, and then the fastest. */
static double rank_as_default(const struct merge *merge, const struct held_entry *held)
{
    const struct benchmark *benchmark = &merge->tuning->results.benchmark;
    size_t missed = 0;
    double log_sum = 0;
    for (size_t i = 0; i < benchmark->problem_count; i++) {
        double latency = get_number(held->latencies, merge->conditions[i]);
        if (latency > 0) {
            log_sum += log(latency);
        } else {
            missed++;
        }
    }
    if (missed == benchmark->problem_count) {
        return INFINITY;
    }
    json_t *wanted = merge->tuning->spec.default_config;
    if (wanted && space_config_has(parse_json(held->config), wanted)) {
        return -INFINITY;
    }
    if (held->is_doubtful) {
        return INFINITY;
    }
    const double beyond_any_logarithm = 100;
    return (double)missed * beyond_any_logarithm + log_sum / (double)benchmark->problem_count;
}

/* Its id, or NULL. */
static const char *choose_default(const struct merge *merge)
{
    struct held_entry *best = NULL;
    double best_rank = INFINITY;
    for (size_t i = 0; i < merge->count; i++) {
        struct held_entry *held = &merge->held_entries[i];
        double rank = rank_as_default(merge, held);
        if (rank < INFINITY && (!best || is_ahead(held, rank, best, best_rank))) {
            best = held;
            best_rank = rank;
        }
    }
    return best ? best->id : NULL;
}

static tc_status file_held_entry(const struct merge *merge, const struct held_entry *held)
{
    const struct candidate *candidate = merge->tuning->timed_candidates[held->timed];
    const json_t *provenance = provenance_of_candidate(candidate);
    TRY(tc_change_add_entry(merge->change, held->entry, NULL, NULL));
    return results_record(&merge->tuning->results, held->timed, provenance, merge->change);
}

static tc_status draft_change(struct merge *merge)
{
    struct tuning *tuning = merge->tuning;
    const char *default_id = choose_default(merge);
    tuning->filed = new_object();
    for (size_t i = 0; i < merge->count; i++) {
        const struct held_entry *held = &merge->held_entries[i];
        bool is_kept = same_text(held->id, default_id) || wins_somewhere(merge, held);
        if (is_kept) {
            set_flag(tuning->filed, held->id, true);
        }
        if (is_kept && held->timed != NO_KERNEL) {
            TRY(file_held_entry(merge, held));
        } else if (!is_kept && held->is_stored) {
            TRY(tc_change_remove(merge->change, held->id));
        }
    }
    if (default_id) {
        tuning->default_id = format("%s", default_id);
        TRY(tc_change_set_default(merge->change, default_id));
    }
    return TC_OK;
}

/* A name that cannot be read is replaced whole. */
static tc_status merge_once(struct tuning *tuning, int64_t *revision)
{
    struct merge merge = {.tuning = tuning};
    tc_cache *cache = NULL;
    struct entries stored = {0};
    tc_status status = tc_open_cache(tuning->cache, NULL, &cache);
    if (status == TC_OK) {
        status = entries_list(cache, tuning->spec.name, &stored);
    }
    bool is_damaged = cache && status == TC_ERROR_CORRUPT;
    for (size_t i = 0; status == TC_OK && i < stored.count; i++) {
        take_stored(&merge, stored.items[i]);
    }
    list_conditions(&merge);
    for (size_t i = 0; i < tuning->results.benchmark.timed_kernel_count; i++) {
        take_measured(&merge, i);
    }
    if (status == TC_OK || status == TC_ERROR_NO_MATCH || is_damaged) {
        tc_change *change = NULL;
        status = tc_begin_change(tuning->cache, tuning->spec.name,
                                 is_damaged ? TC_WRITE_REPLACE : TC_WRITE_APPEND, &change);
        merge.change = change;
    }
    if (status == TC_OK) {
        status = draft_change(&merge);
    }
    if (status == TC_OK) {
        status = tc_commit_change(merge.change, revision);
    }
    tc_free_change(merge.change);
    tc_close_cache(cache);
    return status;
}

tc_status tuning_publish(struct tuning *tuning)
{
    tc_status status = os_make_directories(tuning->cache);
    for (int round = 0; status == TC_OK && round < MAX_ROUNDS; round++) {
        int64_t revision = 0;
        status = merge_once(tuning, &revision);
        if (status == TC_ERROR_NO_MATCH) {
            status = TC_OK; /* another shard has just removed an entry that the change names */
        } else if (revision == 0) {
            return status;
        } else {
            tuning->revision = revision;
        }
    }
    if (status != TC_OK) {
        return status;
    }
    return fail(TC_ERROR_IO, "'%s' keeps changing; is another spec being tuned under that name?",
                tuning->spec.name);
}
