/*
 * What the work directory keeps of builds. Each has a key, under which its kernel is filed in a
 * cache there, beside a receipt that says what it was made from and how that went.
 */
#ifndef TOOL_TUNE_BUILD_CACHE_H
#define TOOL_TUNE_BUILD_CACHE_H

#include "candidate.h"

const char *build_cache_log_path(const struct build_options *build_options,
                                 const struct candidate *candidate);

/* Completes the job's candidate from an earlier build, if there is one that still holds. */
bool build_cache_recall(const struct build_options *build_options, const struct build_job *job);

/* Files what a finished job has made, or why it failed, and completes the candidate. */
tc_status build_cache_store(const struct build_options *build_options, const struct build_job *job);

/* The same for a candidate that comes from a cache. */
tc_status build_cache_copy(const struct build_options *build_options, struct candidate *candidate);

#endif
