/* Asks, for each target, which calls nothing would take, and gathers the answers. */
#ifndef TOOL_CHECK_SURVEY_H
#define TOOL_CHECK_SURVEY_H

#include "../shapes/shapes.h"
#include "axes.h"

enum { MAX_RANGES_SHOWN = 20 };

struct surveyed_target {
    const char *name;
    tc_cache *cache;
    size_t gap_count;
    size_t range_count;
    json_t *ranges; /* the first few, with their reasons */
};

struct survey {
    const char *name;
    const char *signature;   /* NULL if the variants are to say */
    struct entries variants; /* after a draft of the signature, if there is one */
    struct surveyed_target *targets;
    size_t target_count;
    size_t shape_count;
    size_t gap_count;    /* shapes that any target lacks */
    json_t *gaps;        /* as many of those as tune takes, as a spec or a record has them */
    json_t *signatures;  /* its keys are those that were used */
    bool is_from_record; /* so `gaps` holds calls */
};

tc_status survey_ranges(struct survey *survey, const struct assignments *inputs);
tc_status survey_call(struct survey *survey, const struct recorded_call *call);

#endif
