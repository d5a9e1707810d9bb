/* How a spec says to make a kernel, given a config. */
#ifndef TOOL_TUNE_BUILD_SPEC_H
#define TOOL_TUNE_BUILD_SPEC_H

#include <tilecache.h>

#include "../cli/document.h"

enum origin_kind { FROM_SOURCE, FROM_COMMAND, FROM_ENTRIES };

/* Lists end with NULL, and are never NULL themselves. Paths are as the spec gives them. */
struct build_spec {
    struct node node;
    enum origin_kind kind;
    const char *source;
    const char *compiler;
    const char *const *include;
    const char *const *depends;
    const char *const *version;
    const char *const *entries;
    const char *from;

    /* These are templates. */
    const char *signature;
    const char *launch;
    const char *refine;
    const char *grid;
    const char *const *flags;
    const char *const *command;
};

#define BUILD_SPEC_KEYS                                                                            \
    "source", "command", "signature", "launch", "flags", "include", "compiler", "depends",         \
        "version", "refine", "grid"

/* `signature` serves if the node gives none and needs one. */
tc_status build_spec_read(struct node node, const char *signature, struct build_spec *build_spec);

/* What a template may mention. */
json_t *build_spec_values(const json_t *config, const char *target, const char *output);

/* Makes a copy in which the templates are filled in, and checks what they then say. */
tc_status build_spec_fill(const struct build_spec *build_spec, const json_t *values,
                          struct build_spec *filled);

/* A path of the spec's, made absolute. */
const char *build_spec_path(const struct build_spec *build_spec, const char *path);

bool build_spec_is_cuda_source(const struct build_spec *build_spec);
bool build_spec_needs_gpu_target(const struct build_spec *build_spec);

/* All that decides what is built, but for the contents of files. It names no machine's paths. */
json_t *build_spec_facts(const struct build_spec *build_spec);

bool is_safe_for_a_shell(const char *text);

#endif
