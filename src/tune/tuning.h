/* One run of the tuner, from a spec to a revision. */
#ifndef TOOL_TUNE_TUNING_H
#define TOOL_TUNE_TUNING_H

#include "../measure/results.h"
#include "candidate.h"
#include "spec.h"

struct tuning {
    struct spec spec;
    struct build_options build_options;
    const char *cache;      /* the layer that is written */
    const char *shape_list; /* or NULL for the spec's own shapes */
    int ordinal;            /* of the GPU, should the candidates need one */
    size_t shard;           /* from 0 */
    size_t shard_count;
    bool will_measure;
    bool remeasures;

    struct candidate *candidates;
    size_t candidate_count;
    struct candidate reference; /* if it is built */
    tc_cache *reference_cache;  /* if it is named */

    struct shapes shapes;
    struct benchmark_results results;
    struct candidate **timed_candidates; /* for each kernel; NULL for the reference */
    size_t measured_count;               /* of the problems, whose scores were not recalled */
    double build_seconds;
    double measure_seconds;

    int64_t revision;
    const char *default_id;
    json_t *filed; /* the ids that the name now holds */
};

/* Lists the candidates, and checks all that can be checked before anything is built. */
tc_status tuning_plan(struct tuning *tuning);

/* Builds, measures and files. Candidates that fail are no failure of the whole. */
tc_status tuning_run(struct tuning *tuning);

bool tuning_has_winners(const struct tuning *tuning);

/* ---- The steps of those ---- */

/* From the spec or from a list, which `entries` help to read. */
tc_status tuning_gather_shapes(struct tuning *tuning, const struct entries *entries);

/* Scores each problem, or recalls its saved scores. */
tc_status tuning_measure(struct tuning *tuning);

/* Merges the winners into the name. */
tc_status tuning_publish(struct tuning *tuning);

#endif
