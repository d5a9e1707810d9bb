/* What a build depends on, and whether any of that has changed. */
#ifndef TOOL_TUNE_INGREDIENTS_H
#define TOOL_TUNE_INGREDIENTS_H

#include "candidate.h"

/* Before a build: sets the job's tool, the files that its blueprint names, and the recipe. */
tc_status ingredients_gather(const struct workshop *workshop, struct job *job);

/* Sets the candidate's sources and toolchain, from a job's tool and all its files. */
void ingredients_sum_up(const char *tool, json_t *files, struct candidate *candidate);

bool ingredients_are_unchanged(const struct workshop *workshop, const struct blueprint *blueprint,
                               json_t *files);

/* Whether a file was saved while the job ran, so that its hash may not be of what was built. */
bool ingredients_were_edited(const struct workshop *workshop, const struct job *job);

#endif
