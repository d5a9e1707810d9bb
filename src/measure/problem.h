/* A shape made into a whole call. */
#ifndef TOOL_MEASURE_PROBLEM_H
#define TOOL_MEASURE_PROBLEM_H

#include "../cache/entries.h"
#include "../call/plan.h"
#include "../shapes/shapes.h"

struct problem {
    struct shape *shape;
    const char *label; /* such as "m=16 n=4096" */
    bool is_planned;   /* else no entry admits the shape */
    const char *misfit;
    struct plan plan;
    json_t *symbols; /* those that are not strides */
    int64_t *point;  /* as measurements record it */
    size_t point_size;
};

/* Plans by the first of the entries that admits the shape. That none does is no failure. */
tc_status problem_plan(struct shape *shape, const struct entries *entries, tc_device device,
                       struct problem *problem);

/* Gives the reason as the last error if not. */
bool problem_suits(const struct problem *problem, const tc_entry *entry);

/* Whether the kernel may write the operand. */
bool operand_is_result(const struct operand *operand);

/* All that could sway a result, with the contents of its files. */
json_t *problem_facts(const struct problem *problem);

#endif
