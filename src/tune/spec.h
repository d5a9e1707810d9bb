/* A tuning spec, which docs/tuning.md describes. */
#ifndef TOOL_TUNE_SPEC_H
#define TOOL_TUNE_SPEC_H

#include "../measure/checker.h"
#include "../measure/method.h"
#include "build_spec.h"

struct spec {
    struct document document;
    const char *name;
    const char *target; /* or NULL */
    double build_timeout;

    struct build_spec build_spec;
    json_t *configs;
    json_t *default_config; /* some of its values, or NULL */
    struct entries drafts;  /* one for each distinct signature, if the spec gives them */

    const char *reference_name; /* or NULL */
    json_t *reference_config;   /* NULL unless the reference is to be built */
    struct build_spec reference;
    struct checker checker;
    struct tolerance tolerance;
    struct method method;

    struct assignments inputs;
    struct shapes shapes;   /* those that it lists itself */
    const char *shape_list; /* or the file that does */
};

/* Checks all that can be checked without the files that it names. Do not move `spec` later. */
tc_status spec_read(const char *path, struct spec *spec);

/* "host", or one GPU's, such as "sm_90a". */
bool is_build_target(const char *text);

/* The parts that concern shapes. */
tc_status spec_read_shapes(struct node root, struct spec *spec);

/* Refuses shapes that nothing would be checked at. */
tc_status spec_check_judgeable(const struct spec *spec, const struct shapes *shapes);

#endif
