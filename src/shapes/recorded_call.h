/* A call that a server made, as its record has it. */
#ifndef TOOL_SHAPES_RECORDED_CALL_H
#define TOOL_SHAPES_RECORDED_CALL_H

#include <jansson.h>
#include <stdbool.h>

#include <tilecache/inspect.h>

/* Its addresses are made up, and stand only for their alignment. */
struct recorded_call {
    json_t *written; /* the record's "args" */
    tc_arg *args;
    size_t count;
    tc_device device;  /* all zero if nothing shows it */
    const char *flaw;  /* why no kernel at all could take it, or NULL */
    const char *label; /* such as "(f32[8], pointer, 3)" */
};

/* `line` must last until exit. */
tc_status recorded_call_read(const json_t *line, struct recorded_call *call);

/* Whether the signature takes the call; if not, the last error says why. `values` may be NULL. */
bool recorded_call_fits(const struct recorded_call *call, const tc_entry *entry, int64_t *values);

/* The same for a built entry, which must also run where the call was made. */
bool recorded_call_runs(const struct recorded_call *call, const tc_entry *entry);

#endif
