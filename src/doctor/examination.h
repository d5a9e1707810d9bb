/* Holds a cache's entries against this machine. */
#ifndef TOOL_DOCTOR_EXAMINATION_H
#define TOOL_DOCTOR_EXAMINATION_H

#include "findings.h"
#include "probes.h"

struct examination {
    const struct gpus *gpus;
    bool should_load;
    json_t *names;     /* a row for each, with where it runs */
    json_t *libraries; /* has a key for each binary that this machine would map */
    json_t *findings;
};

/* What is wrong with the cache is a finding, not a failure. */
tc_status examine_cache(struct examination *examination, tc_cache *cache);

#endif
