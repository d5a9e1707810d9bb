#include "provenance.h"

#include "../cli/memory.h"
#include "../cli/values.h"
#include "base/json.h"

json_t *provenance_of_candidate(const struct candidate *candidate)
{
    json_t *provenance = new_object();
    set_text(provenance, "candidate", candidate->identity);
    set_text(provenance, "recipe", candidate->build_hash);
    set_text(provenance, "sources", candidate->sources);
    set_text(provenance, "toolchain", candidate->toolchain);
    return provenance;
}

json_t *provenance_of_entry(const tc_entry *entry)
{
    struct candidate noted = {0};
    for (size_t i = 0; tc_entry_measurement(entry, i); i++) {
        const json_t *details = parse_json(tc_entry_measurement(entry, i)->details);
        if (json_get_string(details, "recipe")) {
            noted.identity = json_get_string(details, "candidate");
            noted.build_hash = json_get_string(details, "recipe");
            noted.sources = json_get_string(details, "sources");
            noted.toolchain = json_get_string(details, "toolchain");
        }
    }
    return noted.build_hash ? provenance_of_candidate(&noted) : new_object();
}

/* A stored entry, and what one of its measurements says of it. */
struct claim {
    const char *id;
    const json_t *details;
    bool is_for_this_target;
};

static const struct candidate *find_candidate(const struct tuning *tuning, const char *identity)
{
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        if (same_text(tuning->candidates[i].identity, identity)) {
            return &tuning->candidates[i];
        }
    }
    return NULL;
}

/* All that have been built share it. */
static const char *build_hash_of(const struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        if (tuning->candidates[i].build_hash) {
            return tuning->candidates[i].build_hash;
        }
    }
    return NULL;
}

/* A fix may also come with a new compiler or package. Another target may have its own, though. */
static bool is_made_alike(const struct claim *claim, const struct candidate *built)
{
    if (!built->entry || !same_text(json_get_string(claim->details, "sources"), built->sources)) {
        return false;
    }
    return !claim->is_for_this_target ||
           same_text(claim->id, tc_entry_describe(built->entry)->id) ||
           same_text(json_get_string(claim->details, "toolchain"), built->toolchain);
}

/* This run has not built the candidate, so go by those that it has. */
static enum freshness judge_unbuilt(const struct tuning *tuning, const struct claim *claim,
                                    const struct candidate *candidate)
{
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        if (is_made_alike(claim, &tuning->candidates[i])) {
            return FRESHNESS_CURRENT;
        }
    }
    return candidate->is_ours ? FRESHNESS_STALE : FRESHNESS_DOUBTFUL;
}

static enum freshness judge_claim(const struct tuning *tuning, const struct claim *claim)
{
    const struct candidate *candidate =
        find_candidate(tuning, json_get_string(claim->details, "candidate"));
    if (!candidate ||
        !same_text(json_get_string(claim->details, "recipe"), build_hash_of(tuning))) {
        return FRESHNESS_STALE;
    }
    if (claim->is_for_this_target && (candidate->failure || candidate->rejection)) {
        return FRESHNESS_STALE;
    }
    if (!candidate->entry) {
        return judge_unbuilt(tuning, claim, candidate);
    }
    return is_made_alike(claim, candidate) ? FRESHNESS_CURRENT : FRESHNESS_STALE;
}

enum freshness provenance_judge(const struct tuning *tuning, const tc_entry *entry)
{
    const char *target = machine_target(&tuning->results.benchmark.machine);
    enum freshness best = FRESHNESS_STALE;
    for (size_t i = 0; tc_entry_measurement(entry, i); i++) {
        const tc_measurement_info *measurement = tc_entry_measurement(entry, i);
        const struct claim claim = {
            .id = tc_entry_describe(entry)->id,
            .details = parse_json(measurement->details),
            .is_for_this_target = same_text(measurement->target, target),
        };
        enum freshness freshness = judge_claim(tuning, &claim);
        best = freshness > best ? freshness : best;
    }
    return best;
}
