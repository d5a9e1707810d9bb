/*
 * What a disk may hold if the power fails. A file's content is there only if it was synced. Each
 * directory is as it was when last synced, or as it is now, whatever became of any other.
 */
#ifndef TEST_FAULTS_SUPPORT_DISK_MODEL_H
#define TEST_FAULTS_SUPPORT_DISK_MODEL_H

#include "robustness/faults/support/system_calls.h"

/* All that is under `path` now is safely on disk. Children that are forked later share the model.
 */
void start_disk_model(const char *path);

/* Show it each call before that is made. */
void note_call(const struct system_call *call);

/* Builds the trees that could be left, in turn. Returns how many there were. */
long visit_survivors(void (*visit)(const char *root));

#endif
