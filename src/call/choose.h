/* Finds the call that the user means among a name's variants, and the variant that is to run it. */
#ifndef TOOL_CALL_CHOOSE_H
#define TOOL_CALL_CHOOSE_H

#include "../cache/entries.h"
#include "plan.h"

struct call {
    struct plan plan;
    const tc_entry *entry; /* what tc_lookup chooses for the plan's arguments */
};

/*
 * Each variant may complete the request in its own way. If that gives calls that differ in dtype
 * or shape, the request is TC_ERROR_AMBIGUOUS.
 */
tc_status call_choose(tc_cache *cache, const char *name, const struct entries *variants,
                      const struct plan_request *request, struct call *call);

#endif
