/* What a measurement notes of its entry's origin, so that a later run can tell if it is stale. */
#ifndef TOOL_TUNE_PROVENANCE_H
#define TOOL_TUNE_PROVENANCE_H

#include "tuning.h"

enum freshness {
    FRESHNESS_STALE,
    FRESHNESS_DOUBTFUL, /* only the shard that builds its candidate can tell */
    FRESHNESS_CURRENT
};

/* To go among the details of a built candidate's measurements. */
json_t *provenance_of_candidate(const struct candidate *candidate);

/* What an entry's measurements hold of that; empty if it was never tuned. */
json_t *provenance_of_entry(const tc_entry *entry);

/* Whether this spec, as it now stands, would have filed the entry. */
enum freshness provenance_judge(const struct tuning *tuning, const tc_entry *entry);

#endif
