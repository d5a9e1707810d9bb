/* What a build depends on, and whether any of that has changed. */
#ifndef TOOL_TUNE_BUILD_INPUTS_H
#define TOOL_TUNE_BUILD_INPUTS_H

#include "candidate.h"

/* Before a build: sets the job's tool, the files that its build spec names, and the build hash. */
tc_status build_inputs_gather(const struct build_options *build_options, struct build_job *job);

/* Sets the candidate's sources and toolchain, from a job's tool and all its files. */
void build_inputs_sum_up(const char *tool, json_t *files, struct candidate *candidate);

bool build_inputs_are_unchanged(const struct build_options *build_options,
                                const struct build_spec *build_spec, json_t *files);

/* Whether a file was saved while the job ran, so that its hash may not be of what was built. */
bool build_inputs_were_edited(const struct build_options *build_options,
                              const struct build_job *job);

#endif
