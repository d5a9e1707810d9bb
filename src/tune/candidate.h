/* One kernel to try, and the place where it is built. */
#ifndef TOOL_TUNE_CANDIDATE_H
#define TOOL_TUNE_CANDIDATE_H

#include <time.h>

#include "../cli/command.h"
#include "../process/process.h"
#include "build_spec.h"

struct candidate {
    const struct build_spec *build_spec;
    json_t *config;
    const char *label;
    const char *identity;     /* which candidate of the spec it is, on any machine */
    const tc_entry *original; /* if it comes from a cache */
    bool is_ours;             /* it falls to this shard */

    /* Once it has been built, it has either an entry or a failure. */
    const tc_entry *entry;
    const char *failure;
    const char *log;
    const char *build_hash; /* a hash of the build spec and the files that it names */
    const char *sources;    /* the same with what they include, as on any machine */
    const char *toolchain;  /* a hash of the compiler and this machine's own headers */
    bool was_reused;

    const char *rejection; /* why measuring has ruled it out, or NULL */
};

struct build_options {
    struct command *command;
    const char *name;
    const char *directory; /* absolute */
    const char *target;
    const char *const *include;
    double timeout;
    size_t jobs;
    bool may_build;
    bool retries; /* builds that failed before */
};

/* A build under way. */
struct build_job {
    struct candidate *candidate;
    struct build_spec filled;
    const char *directory; /* temporary */
    const char *output;
    const char *producer_cache;
    const char *tool;        /* a hash of what builds it */
    json_t *files;           /* what it depends on: a hash for each name */
    struct timespec started; /* by the calendar */
    struct process process;
};

#endif
