/* Building a candidate from a C or CUDA source. */
#ifndef TOOL_TUNE_COMPILE_H
#define TOOL_TUNE_COMPILE_H

#include "candidate.h"

/* The command that prints the compiler's version. */
const char *const *compile_version_command(const struct build_spec *build_spec);

/* Lays out the job's directory, and gives the program to run there. */
tc_status compile_prepare(const struct build_options *build_options, const struct build_job *job,
                          struct program *program);

/* Adds what the compiler read to the job's files. False if it did not get so far as to say. */
bool compile_list_headers(const struct build_options *build_options, const struct build_job *job);

/* Where one of a job's files is on this machine. Their names hold on any. */
const char *compile_locate(const struct build_options *build_options,
                           const struct build_spec *build_spec, const char *name);

/* Why it failed, in one line. */
const char *compile_complaint(const char *log);

#endif
