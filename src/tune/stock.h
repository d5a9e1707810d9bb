/*
 * What the work directory keeps of builds. Each has a key, under which its kernel is filed in a
 * cache there, beside a receipt that says what it was made from and how that went.
 */
#ifndef TOOL_TUNE_STOCK_H
#define TOOL_TUNE_STOCK_H

#include "candidate.h"

const char *stock_log_path(const struct workshop *workshop, const struct candidate *candidate);

/* Completes the job's candidate from an earlier build, if there is one that still holds. */
bool stock_recall(const struct workshop *workshop, const struct job *job);

/* Files what a finished job has made, or why it failed, and completes the candidate. */
tc_status stock_store(const struct workshop *workshop, const struct job *job);

/* The same for a candidate that comes from a cache. */
tc_status stock_copy(const struct workshop *workshop, struct candidate *candidate);

#endif
