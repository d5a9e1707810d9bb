/* A file that the user asked for. What is at its path stays until the new one is complete. */
#ifndef TOOL_DATA_OUTPUT_FILE_H
#define TOOL_DATA_OUTPUT_FILE_H

#include <sys/types.h>

#include "base/os.h"

struct output_file {
    const char *directory;
    const char *path; /* absolute, with links followed */
    mode_t mode;
    char staged[PATH_MAX]; /* empty if nothing is */
};

/* Checks that `path` can be written, and writes nothing. */
tc_status output_file_plan(const char *path, struct output_file *file);

/* To change several files or none, stage them all before committing any. */
tc_status output_file_stage(struct output_file *file, const void *data, size_t size);
tc_status output_file_commit(struct output_file *file);

/* Removes what was staged but not committed. */
void output_file_discard(struct output_file *file);

/* All the steps, for one file. */
tc_status output_file_write(const char *path, const void *data, size_t size);

#endif
