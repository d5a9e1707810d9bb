/* Takes the kernel that a job has made. */
#ifndef TOOL_TUNE_HARVEST_H
#define TOOL_TUNE_HARVEST_H

#include <tilecache/write.h>

#include "candidate.h"

/* Adds the job's output, or what a producer left in its cache, or the candidate's original. */
tc_status harvest(const struct workshop *workshop, const struct job *job, tc_change *change);

#endif
