/* How kernels are checked and timed. */
#ifndef TOOL_MEASURE_METHOD_H
#define TOOL_MEASURE_METHOD_H

#include <jansson.h>

#include "../cli/command.h"

enum search_method { SEARCH_RACE, SEARCH_EXHAUSTIVE, SEARCH_FIRST };

struct method {
    enum search_method search;
    int64_t warmup;
    int64_t repetitions;
    double timeout; /* seconds */
    bool keeps_l2_warm;
    int64_t seed;
};

/* A negative bound means the dtype's default. */
struct tolerance {
    double rtol;
    double atol;
    double mismatches; /* a share of the elements */
};

extern const struct method default_method;
extern const struct tolerance default_tolerance;

extern const struct option search_option, warmup_option, repetitions_option, timeout_option,
    l2_option, seed_option;

/* The settings that both a spec and the command line can give, with NULL after the last. */
extern const struct option *const method_options[];

/* A bad value is TC_ERROR_ARGUMENT, with a message that goes after the setting's name. */
tc_status method_set(struct method *method, const struct option *setting, const char *value);

tc_status method_read_options(struct command *command, struct method *method);

/* All that could sway a timing. */
json_t *method_facts(const struct method *method, bool on_gpu);

#endif
