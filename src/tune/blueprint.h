/* How a spec says to make a kernel, given a config. */
#ifndef TOOL_TUNE_BLUEPRINT_H
#define TOOL_TUNE_BLUEPRINT_H

#include <tilecache.h>

#include "../cli/document.h"

enum origin_kind { FROM_SOURCE, FROM_COMMAND, FROM_ENTRIES };

/* Lists end with NULL, and are never NULL themselves. Paths are as the spec gives them. */
struct blueprint {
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

#define BLUEPRINT_KEYS                                                                             \
    "source", "command", "signature", "launch", "flags", "include", "compiler", "depends",         \
        "version", "refine", "grid"

/* `signature` serves if the node gives none and needs one. */
tc_status blueprint_read(struct node node, const char *signature, struct blueprint *blueprint);

/* What a template may mention. */
json_t *blueprint_values(const json_t *config, const char *target, const char *output);

/* Makes a copy in which the templates are filled in, and checks what they then say. */
tc_status blueprint_fill(const struct blueprint *blueprint, const json_t *values,
                         struct blueprint *filled);

/* A path of the spec's, made absolute. */
const char *blueprint_path(const struct blueprint *blueprint, const char *path);

bool blueprint_is_cuda_source(const struct blueprint *blueprint);
bool blueprint_needs_gpu_target(const struct blueprint *blueprint);

/* All that decides what is built, but for the contents of files. It names no machine's paths. */
json_t *blueprint_facts(const struct blueprint *blueprint);

bool is_safe_for_a_shell(const char *text);

#endif
