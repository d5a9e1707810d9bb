/* Takes the kernel that a job has made. */
#ifndef TOOL_TUNE_BUILD_OUTPUT_H
#define TOOL_TUNE_BUILD_OUTPUT_H

#include <tilecache/write.h>

#include "candidate.h"

/* Adds the job's output, or what a producer left in its cache, or the candidate's original. */
tc_status build_output_add(const struct build_options *build_options, const struct build_job *job,
                           tc_change *change);

#endif
