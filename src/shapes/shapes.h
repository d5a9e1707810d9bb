/* The calls to measure, as the user gave them. */
#ifndef TOOL_SHAPES_SHAPES_H
#define TOOL_SHAPES_SHAPES_H

#include <jansson.h>

#include "../call/assignments.h"
#include "recorded_call.h"

enum { MAX_SHAPES = 100000, MAX_SHAPE_NAMES = 256, MAX_SHAPE_VALUES = 1000000 };

/* So that an entry's record has room for the timings of several GPUs. */
enum { MAX_MEASURED_SHAPES = 10000 };

struct shape {
    const char *origin; /* such as "shapes.csv:3", for errors */
    struct assignments inputs;
    struct assignments left_out;      /* optional tensors that no shared value may supply */
    struct assignments expected;      /* files that outputs must match */
    const struct recorded_call *call; /* which the winner must take, or NULL */
    const char *remark;               /* ends the label, or NULL */
};

/* Starts zeroed. */
struct shapes {
    struct shape *items;
    size_t count;
    size_t value_count; /* of all their assignments */
};

/* A value from a file in `directory`, with any path in it made to hold from here. */
const char *shape_value_from(const char *directory, const char *value);

/* Sets a value, in place of any that the name has. */
void shape_set(struct assignments *assignments, const char *name, const char *value);

tc_status shapes_add(struct shapes *shapes, const struct shape *shape);

/*
 * Adds a shape for each combination of `choices`, an object whose members are lists of text.
 * They start as copies of `base`.
 */
tc_status shapes_add_combinations(struct shapes *shapes, const struct shape *base, json_t *choices);

/* Gives every shape those of `shared` that it lacks. */
tc_status shapes_share(struct shapes *shapes, const struct assignments *shared);

#endif
